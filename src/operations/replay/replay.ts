// Compares what the code does now with what a run recorded.
import type { Client } from '@temporalio/client';
import { AgentError, describeFailure, type ErrorCode, type Failure } from '../../core/failure.js';
import { toJsonText } from '../../core/text.js';
import { decodeValue } from '../../core/values.js';
import { laneOf, pathOfVisit, visitOfCall } from '../../format/ids.js';
import { ACTIVITY } from '../../format/names.js';
import type { ChildOutput } from '../../format/workflow.js';
import type { Ending } from '../../record/facts.js';
import { lastTaskOfWork, limitReached } from '../../record/last-work.js';
import { IS_OPEN, onTaskQueue } from '../../record/listing.js';
import { readSegment, serverStore, type Segment } from '../../record/segment.js';
import type { StoredRun } from '../../record/stored-run.js';
import { pinnedVersion } from '../resume/version.js';
import { change, changedCalls, changedPath, merged } from './changes.js';
import { firstDifference, firstInWords, issuedCommands, recordedCommands, type Command } from './commands.js';
import type { Replayer, Seen, Trace } from './replayer.js';
import type { Divergence, ReplayChange, ReplayReport, ReplayStep } from './report.js';

type Findings = Omit<ReplayReport, 'id' | 'agent' | 'recordedError'>;

/** Failures that say that the code cannot take the run up at all. */
const UNFIT: readonly (ErrorCode | undefined)[] = ['CodeChanged', 'UnknownAgent', 'InvalidGraph', 'InvalidApp'];
const WEIGHT = { same: 0, changed: 1, fixed: 2, diverged: 3 };

function stepsOf(seen: readonly Seen[]): ReplayStep[] {
  const steps = new Map<string, ReplayStep>();
  for (const one of seen) {
    if (one.type !== 'nodeStarted' && one.type !== 'nodeEnded') continue;
    const step = steps.get(one.visit) ?? { id: one.visit, node: pathOfVisit(one.visit) };
    steps.set(one.visit, step);
    if (one.type === 'nodeStarted') step.input = decodeValue(one.input);
    else {
      Object.assign(step, one.outcome.ok ? { output: decodeValue(one.outcome.value) } : { error: one.outcome.error });
      step.storage = decodeValue(one.storage) as ReplayStep['storage'];
    }
  }
  return [...steps.values()];
}

interface Comparison {
  readonly trace: Trace;
  readonly issued: readonly Command[];
  readonly ending?: Ending;
  readonly divergence?: Divergence & { task: number };
}

async function compare(replayer: Replayer, segment: Segment, before = Infinity): Promise<Comparison> {
  const trace = await replayer.trace(segment, before);
  const issued = issuedCommands(trace, replayer.converter);
  const ending = issued.find((command) => command.ending)?.ending;
  const recordedUpTo = Math.min(before - 1, segment.tasks.at(-1)?.eventId ?? 0);
  const held = ({ task }: Command): boolean => task <= recordedUpTo;
  const difference = firstDifference(recordedCommands(segment).filter(held), issued.filter(held));
  const { refusal } = trace;
  if (refusal) {
    const last = trace.seen.findLast((one) => one.type === 'nodeStarted');
    const unexplained = { task: trace.seen.at(-1)?.task ?? 0, node: last && pathOfVisit(last.visit) };
    const divergence = (trace.hasFailedTask ? undefined : difference) ?? {
      ...unexplained,
      recorded: 'other commands',
      now: refusal,
      ...lostPosition(segment, trace.seen),
    };
    return { trace, issued, ending, divergence };
  }
  // Temporal does not hold code to the last task of an open run until the next one comes.
  if (difference && difference.task >= recordedUpTo) return { trace, issued, ending, divergence: difference };
  const { failure } = ending ?? {};
  const isNew = before < Infinity || failure?.code !== segment.end?.failure?.code;
  if (!failure || !UNFIT.includes(failure.code) || !isNew) return { trace, issued, ending };
  const divergence = {
    task: 0,
    node: failure.node,
    recorded: 'a run that has come this far',
    now: describeFailure(failure),
  };
  return { trace, issued, ending, divergence };
}

function withoutTask({ node, recorded, now }: Divergence): Divergence {
  return { node, recorded, now };
}

/** Where the code parts from the history before a workflow task, if it does. */
export async function divergenceBefore(
  replayer: Replayer,
  segment: Segment,
  task: number,
): Promise<Divergence | undefined> {
  const { divergence } = await compare(replayer, segment, task);
  return divergence && withoutTask(divergence);
}

/** A wait for time or for a message has no activity whose id would give a renamed node away. */
function lostPosition({ journal, end }: Segment, seen: readonly Seen[]): Divergence | undefined {
  if (end || journal.some(({ entry }) => entry.type === 'skipped')) return undefined;
  const entered = seen.flatMap((one) => (one.type === 'nodeStarted' ? [one.visit] : []));
  const ended = new Set(seen.flatMap((one) => (one.type === 'nodeEnded' ? [one.visit] : [])));
  const latest = new Map(
    journal.flatMap(({ entry }) => (entry.type === 'node' ? [[laneOf(entry.visit), entry.visit] as const] : [])),
  );
  for (const [lane, visit] of latest) {
    const running = entered.findLast((id) => !ended.has(id) && laneOf(id).split('/').length === lane.split('/').length);
    if (entered.includes(visit) || !running) continue;
    const node = pathOfVisit(visit);
    return { node, recorded: `a wait at ${node}`, now: `a wait at ${pathOfVisit(running)}` };
  }
  return undefined;
}

/** The line that a failure names moves with any edit above it. */
function gist(failure: Failure): string {
  return describeFailure({ ...failure, message: failure.message.replace(/ \([^\n]*:\d+\)$/, '') });
}

function changedEnding({ end, options }: Segment, issued: Ending | undefined): ReplayChange[] {
  if (!end || !issued) return [];
  const text = ({ output, failure }: Ending): string => (failure ? gist(failure) : toJsonText(output, 2));
  const ending = options.parent ? { ...issued, output: (issued.output as ChildOutput | undefined)?.output } : issued;
  if (end.status !== ending.status || end.status === 'cancelled' || text(end) === text(ending)) return [];
  return [change(end.failure ? 'failure' : 'output', ending.failure?.node, text(end), text(ending))];
}

/** The code follows the history up to where the run began to fail, and nothing fails there now. */
function isFixed(segment: Segment, { trace, divergence, ending }: Comparison): boolean {
  if (segment.end?.status !== 'failed' || !divergence || ending?.failure) return false;
  const began = Math.min(lastTaskOfWork(segment), limitReached(segment)?.task ?? Infinity);
  const failedAgain = trace.seen.some(
    (one) => one.type === 'nodeEnded' && !one.visit.includes('/') && !one.outcome.ok && one.task >= began,
  );
  const failedThen = segment.calls.some(({ task, type }) => task >= began && type !== ACTIVITY.extension);
  return divergence.task >= began && !failedAgain && (!failedThen || divergence.task > began);
}

export async function replaySegment(replayer: Replayer, segment: Segment): Promise<Findings> {
  const comparison = await compare(replayer, segment);
  const { trace, issued, ending, divergence: parted } = comparison;
  const divergence = parted ? withoutTask(parted) : lostPosition(segment, trace.seen);
  const changes = [
    ...changedCalls(segment, trace.seen),
    ...(divergence && !parted ? [] : changedPath(segment, trace.seen, parted?.task ?? Infinity)),
    ...(divergence ? [] : changedEnding(segment, ending)),
  ];
  const found = {
    changes,
    steps: stepsOf(trace.seen),
    error: ending?.failure && { ...ending.failure, stack: ending.stack },
  };
  if (parted && isFixed(segment, comparison))
    return { ...found, verdict: 'fixed', next: firstInWords(issued.filter(({ task }) => task >= parted.task)).text };
  if (divergence) return { ...found, verdict: 'diverged', divergence };
  return { ...found, verdict: changes.length > 0 ? 'changed' : 'same' };
}

/** A sub-agent's nodes go under the node that ran it. */
function under(visit: string, found: Findings): Findings {
  const placed = <T extends { node?: string }>(item: T): T => ({
    ...item,
    node: [pathOfVisit(visit), item.node ?? []].flat().join('/'),
  });
  return {
    ...found,
    error: found.error && placed(found.error),
    divergence: found.divergence && placed(found.divergence),
    changes: found.changes.map(placed),
    steps: found.steps.map((step) => ({ ...placed(step), id: `${visit}/${step.id}` })),
  };
}

async function findingsOf(replayer: Replayer, run: StoredRun): Promise<Findings> {
  const own: Findings[] = [];
  const inner: Findings[] = [];
  const steps = new Map<string, ReplayStep>();
  for (const segment of run.segments) {
    const found = await replaySegment(replayer, segment);
    own.push(found);
    const children = new Map<string, Findings>();
    for (const { entry } of segment.journal) {
      const child = entry.type === 'child' && run.subAgents.get(entry.workflowId);
      if (!child) continue;
      const visit = visitOfCall(entry.visit);
      const below = under(visit, await findingsOf(replayer, child));
      children.set(visit, below);
      inner.push(below);
    }
    // A graph that was carried over starts in one segment, and ends in another.
    for (const step of found.steps.flatMap((one) => [one, ...(children.get(one.id)?.steps ?? [])]))
      steps.set(step.id, { ...steps.get(step.id), ...step });
    if (found.verdict === 'diverged') break;
  }
  const { error } = own.at(-1) ?? {};
  const failure = run.last.end?.failure;
  // A sub-agent's failure that is gone fixes the run only if the run failed of it.
  const counted = inner.map((one) =>
    one.verdict === 'fixed' && !failure ? { ...one, verdict: 'changed' as const } : one,
  );
  const decisive = [...own, ...counted].reduce((worst, one) =>
    WEIGHT[one.verdict] > WEIGHT[worst.verdict] ? one : worst,
  );
  const source = inner.findLast((one) => one.error && one.error.node === error?.node)?.error;
  return {
    ...decisive,
    error: decisive.verdict === 'fixed' ? undefined : (source ?? error),
    changes: merged([...own, ...inner].flatMap(({ changes }) => changes)),
    steps: [...steps.values()],
  };
}

export async function replayRun(replayer: Replayer, run: StoredRun): Promise<ReplayReport> {
  const { workflowId: id, agent, end } = run.last;
  const { verdict, ...found } = await findingsOf(replayer, run);
  return { id, agent, verdict, recordedError: end?.failure, ...found };
}

export interface OpenRunsReport {
  checked: number;
  /** Runs that stay on the workers of their own version, so that this code never gets them. */
  pinned: string[];
  /** Runs that go on, with other prompts, arguments or nodes than they recorded. */
  changed: string[];
  broken: ({ id: string; agent: string } & Divergence)[];
}

export async function checkOpenRuns(client: Client, taskQueue: string, replayer: Replayer): Promise<OpenRunsReport> {
  const source = serverStore(client);
  const report: OpenRunsReport = { checked: 0, pinned: [], changed: [], broken: [] };

  async function check(id: string, agent: string): Promise<void> {
    // The latest, since the listed run may have continued as new meanwhile.
    const segment = await readSegment(source, { workflowId: id });
    if (!segment || segment.end || (segment.format === undefined && !replayer.app.agents.has(agent))) return;
    if (await pinnedVersion(client, segment)) return void report.pinned.push(id);
    const { verdict, divergence } = await replaySegment(replayer, segment);
    report.checked++;
    if (divergence) report.broken.push({ id, agent, ...divergence });
    else if (verdict === 'changed') report.changed.push(id);
  }

  for await (const { workflowId: id, type: agent } of onTaskQueue(client, taskQueue, IS_OPEN)) {
    await check(id, agent).catch((error: unknown) => {
      if (!(error instanceof AgentError)) throw error;
      report.checked++;
      report.broken.push({ id, agent, recorded: 'a history that this code cannot read', now: describeFailure(error) });
    });
  }
  return report;
}
