// `replay`, `resume` and `check --open-runs` as text.
import { describeFailure } from '../../core/failure.js';
import { counted, toJsonText } from '../../core/text.js';
import { elapsed, repairText } from '../../operations/inspect/wording.js';
import type { RunOutcome } from '../../operations/many-runs.js';
import type { DeployReport } from '../../operations/migrate/check.js';
import type { Divergence, ReplayChange, ReplayReport, ReplayStep } from '../../operations/replay/report.js';
import type { PlannedCall, ResumePlan } from '../../operations/resume/plan.js';
import { terminalLine } from '../terminal/output.js';
import { stackLines } from './run-tree.js';

const MAX_LISTED_CALLS = 20;

const CHANGES: Record<ReplayChange['kind'], string> = {
  prompt: 'The prompt',
  arguments: 'The arguments',
  path: 'The nodes visited',
  output: 'The output',
  failure: 'The failure',
};

function changeLines({ kind, node, diff, count }: ReplayChange): string[] {
  const more = count > 1 ? `, and ${counted(count - 1, 'later call')} likewise` : '';
  return ['', terminalLine(`${CHANGES[kind]}${node ? ` at ${node}` : ''}${more}:`), diff.replace(/^/gm, '  ')];
}

function stepLines({ id, input, output, error, storage = {} }: ReplayStep): string[] {
  const line = (name: string, text: string): string => `  ${name.padEnd(8)}${terminalLine(text)}`;
  return [
    terminalLine(id),
    ...(input === undefined ? [] : [line('input', toJsonText(input))]),
    ...(output === undefined ? [] : [line('output', toJsonText(output))]),
    ...(error ? [line('error', describeFailure(error))] : []),
    ...(Object.keys(storage).length > 0 ? [line('storage', toJsonText(storage))] : []),
  ];
}

function divergenceLines({ recorded, now }: Divergence): string[] {
  return [`  recorded: ${terminalLine(recorded)}`, `  now:      ${terminalLine(now)}`];
}

function verdictLines({ verdict, divergence, recordedError, error, next }: ReplayReport): string[] {
  if (divergence)
    return [
      terminalLine(`Diverged${divergence.node ? ` at ${divergence.node}` : ''}.`),
      ...divergenceLines(divergence),
    ];
  if (verdict === 'fixed' && recordedError)
    return [
      'Fixed: the failure is gone.',
      ...divergenceLines({ recorded: describeFailure(recordedError), now: next ?? 'the run goes on' }),
    ];
  const heading =
    verdict === 'same'
      ? `Same: the code does what was recorded${error ? ', and fails as it did' : ''}.`
      : 'Changed: the code makes the same calls, with these differences.';
  return [heading, ...(error ? [`  ${terminalLine(describeFailure(error))}`, ...stackLines(error.stack)] : [])];
}

export function replayText(report: ReplayReport, withSteps: boolean): string {
  const steps = withSteps ? [...report.steps.flatMap(stepLines), ''] : [];
  return [...steps, ...verdictLines(report), ...report.changes.flatMap(changeLines)].join('\n');
}

const ACTIONS: Record<PlannedCall['action'], string> = {
  reuse: 'Reused, not run again',
  run: 'Run again',
  keepError: 'Not run again, and still an error (a once tool may have taken effect: see --settle)',
  unknown: 'Not run again, and OutcomeUnknown: find out whether it took effect, and say so with --settle',
};

export function planText({ id, after, from, kept, calls, repairs = [], extension, movesTo }: ResumePlan): string {
  const groups = Object.entries(ACTIONS).flatMap(([action, heading]) => {
    const group = calls.filter((call) => call.action === action && !call.supplied);
    const lines = group
      .slice(0, MAX_LISTED_CALLS)
      .map(
        ({ kind, name, id, entry, action }) =>
          `  ${terminalLine(`${kind} ${name ?? ''} at ${id.replace(/\?$/, '')}`.replace('  ', ' '))}${entry && action !== 'reuse' ? `, entry ${entry}` : ''}`,
      );
    const rest = group.length > lines.length ? [`  and ${group.length - lines.length} more`] : [];
    return group.length > 0 ? [`${heading}:`, ...lines, ...rest] : [];
  });
  const { timeoutMs, ...amounts } = extension;
  const added = [
    ...(timeoutMs ? [`timeout ${elapsed(timeoutMs)}`] : []),
    ...Object.entries(amounts).map((pair) => pair.join(' ')),
  ];
  const start = from ?? after?.node;
  return [
    terminalLine(`Run ${id} goes on from ${start ? `${from ? 'before ' : ''}${start}` : 'where it stopped'}.`),
    `Kept: ${counted(kept, 'earlier call')}.`,
    ...groups,
    ...(repairs.length > 0 ? ['Repaired:', ...repairs.map((repair) => `  ${terminalLine(repairText(repair))}`)] : []),
    ...(movesTo ? [terminalLine(`It moves to the version ${movesTo.buildId} of ${movesTo.deploymentName}.`)] : []),
    ...(added.length > 0 ? [`Added to its limits: ${added.join(', ')}.`] : []),
  ].join('\n');
}

/** One run among many. */
export function resumeLine(outcome: RunOutcome<ResumePlan>, isDryRun: boolean): string {
  if (!outcome.ok) return terminalLine(`${outcome.id}: refused. ${describeFailure(outcome.error)}`);
  const { after, from, calls, repairs = [] } = outcome.value;
  const count = (action: PlannedCall['action']): number =>
    calls.filter((call) => call.action === action && !call.supplied).length;
  const counts = [
    [count('run'), 'to run again'],
    [count('reuse'), 'reused'],
    [count('keepError'), 'still an error'],
    [count('unknown'), 'in doubt'],
    [repairs.length, 'repaired'],
  ].flatMap((pair) => (pair[0] ? [pair.join(' ')] : []));
  const start = from === undefined ? (after?.node ?? 'where it stopped') : `before ${from}`;
  const what = `${isDryRun ? 'would go on' : 'goes on'} from ${start}${after ? `, after ${after.code}` : ''}`;
  return terminalLine(`${outcome.id}: ${what}${counts.length > 0 ? ` (${counts.join(', ')})` : ''}.`);
}

export function openRunsText(report: DeployReport): string {
  const { checked, broken, changed, pinned, safe, needsMigrate, cannotMove } = report;
  const others = [
    ...(changed.length > 0 ? [`${changed.length} would go on with changes that "polder replay" shows`] : []),
    ...(pinned.length > 0 ? [`${pinned.length} more pinned to their workers' version`] : []),
  ];
  return [
    ...broken.flatMap((run) => [
      terminalLine(`Run ${run.id} (${run.agent}) would break${run.node ? ` at ${run.node}` : ''}.`),
      ...divergenceLines(run),
    ]),
    ...needsMigrate.map(({ id, reason }) =>
      terminalLine(`Run ${id} needs "polder migrate".${broken.some((run) => run.id === id) ? '' : ` ${reason}`}`),
    ),
    ...cannotMove.map(({ id, reason }) => terminalLine(`Run ${id} cannot move. ${reason}`)),
    `Replayed ${counted(checked, 'open run')}: ${[`${broken.length} would break`, ...others].join(', ')}.`,
    `Safe: ${safe.length}. Need "polder migrate": ${needsMigrate.length}. Cannot move: ${cannotMove.length}.`,
  ].join('\n');
}
