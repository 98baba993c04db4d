// `migrate` as text. Runs that are alike are told once.
import { counted } from '../../core/text.js';
import type { MigrationPlan, PlannedStep, RunMigration } from '../../operations/migrate/report.js';
import { terminalLine } from '../terminal/output.js';

const MAX_LISTED = 10;

const NOUNS: Record<PlannedStep['kind'], string> = {
  model: 'model call',
  read: 'read',
  write: 'write',
  approval: 'approval',
  question: 'question',
  sleep: 'sleep',
  message: 'message',
  event: 'event',
  publish: 'published event',
  agent: 'sub-agent',
};

const HEADINGS: Record<RunMigration['status'], string> = {
  migrated: 'migrated',
  migratable: 'can be migrated',
  unchanged: 'unchanged',
  refused: 'refused',
};

function listed(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? `, and ${items.length - MAX_LISTED} more` : '';
  return items.slice(0, MAX_LISTED).join(', ') + more;
}

function stepsText(steps: readonly PlannedStep[]): string {
  return listed([
    ...new Set(steps.map(({ kind, name, node }) => `${NOUNS[kind]}${name ? ` ${name}` : ''} at ${node}`)),
  ]);
}

function line(name: string, text: string): string[] {
  return text === '' ? [] : [`  ${`${name}:`.padEnd(11)}${terminalLine(text)}`];
}

function planLines({ added, dropped, reshaped, standsAt, partial, movesTo }: MigrationPlan): string[] {
  return [
    ...line('runs', stepsText(added)),
    ...line('drops', stepsText(dropped)),
    ...line('reshapes', listed(reshaped)),
    ...line('stands at', stepsText(standsAt) || (partial ? '' : 'its end')),
    ...line('moves to', movesTo ? `the version ${movesTo.buildId} of ${movesTo.deploymentName}` : ''),
    ...(partial ? ['  Past a new call, only structure and data flow are checked.'] : []),
  ];
}

/** How much is kept differs from run to run, so a group has the sum. */
function keptText(runs: readonly RunMigration[]): string {
  const counts = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const count = runs.reduce((sum, { plan }) => sum + (plan?.kept[kind as PlannedStep['kind']] ?? 0), 0);
    return count > 0 ? [counted(count, noun)] : [];
  });
  return counts.join(', ') + (counts.length > 0 && runs.length > 1 ? ' in all' : '');
}

export function migrationText(runs: readonly RunMigration[]): string {
  const groups = new Map<string, { lines: string[]; runs: RunMigration[] }>();
  for (const run of runs) {
    const lines = run.plan ? planLines(run.plan) : [];
    // The reason of one that moves names its own calls, and says nothing that the plan does not.
    const alike = JSON.stringify([run.status, run.plan ? lines : run.reason]);
    groups.set(alike, { lines, runs: [...(groups.get(alike)?.runs ?? []), run] });
  }
  const blocks = [...groups.values()].flatMap(({ lines, runs: alike }) => {
    const [{ status, reason, plan }] = alike as [RunMigration];
    return [
      terminalLine(`${counted(alike.length, 'run')} ${HEADINGS[status]}: ${listed(alike.map(({ id }) => id))}`),
      ...(plan ? [...line('keeps', keptText(alike)), ...lines] : [`  ${terminalLine(reason)}`]),
      '',
    ];
  });
  const totals = Object.entries(HEADINGS).flatMap(([status, heading]) => {
    const count = runs.filter((run) => run.status === status).length;
    return count > 0 ? [`${count} ${heading}`] : [];
  });
  return [
    ...blocks,
    runs.length === 0 ? 'No run is open.' : `${counted(runs.length, 'run')}: ${totals.join(', ')}.`,
  ].join('\n');
}
