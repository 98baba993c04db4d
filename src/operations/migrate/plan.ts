// Whether an open run needs to be migrated, and what that would do. It changes no run.
import type { Client } from '@temporalio/client';
import { Fitting } from '../../app/fit/fit-recording.js';
import { agentNamed, type App } from '../../app/load-app.js';
import { AgentError, errorOf, type Failure } from '../../core/failure.js';
import type { Awaitable } from '../../core/json.js';
import { preview } from '../../core/text.js';
import { isOpen, refuseLargeRecording, type MigrationOrders, type Recording } from '../../format/recording.js';
import { memoOf } from '../../format/workflow.js';
import { misfit } from '../../interpreter/reenactment/misfits.js';
import { migrationReset, reenactedCalls } from '../../record/briefing.js';
import { unknownRun } from '../../record/histories.js';
import { IS_OPEN, onTaskQueue } from '../../record/listing.js';
import { readRecording, runningChild } from '../../record/recording.js';
import { readSegment, serverStore, type Segment } from '../../record/segment.js';
import { refuseForeign } from '../../record/stored-run.js';
import type { Divergence } from '../replay/report.js';
import { pinnedVersion, versionToMoveTo } from '../resume/version.js';
import type { Setting } from './play-part.js';
import { rehearse, type Rehearsal } from './rehearsal.js';
import { refuseInsertedQuestion } from './rewordings.js';
import type { Warnings } from './warnings.js';
import type { MigrateOptions, MigrationPlan, PlannedStep, RunMigration } from './report.js';

export interface Planner {
  readonly client: Client;
  readonly app: App;
  readonly options: Pick<MigrateOptions, 'allow' | 'accept' | 'by'>;
  readonly warnings: Warnings;
  /** Where the code parts from a segment's history, if it does. */
  divergenceOf(segment: Segment): Awaitable<Divergence | undefined>;
}

/** A run that needs to be migrated, and can be as far as its plan sees. */
export interface Prepared {
  readonly recording: Recording;
  readonly orders: MigrationOrders;
  readonly need: Pick<RunMigration, 'reason' | 'node'>;
  readonly plan: MigrationPlan;
}

/** A run's latest segment first, and then those of the sub-agents that it waits for. */
export type OpenSegments = readonly [Segment, ...Segment[]];

/** Sub-agents move with their runs. */
export async function openRunIds(client: Client, taskQueue: string, { agents }: App): Promise<string[]> {
  const ids: string[] = [];
  const roots = onTaskQueue(client, taskQueue, `${IS_OPEN} AND ParentWorkflowId IS NULL`);
  for await (const info of roots) if (agents.has(info.type) || memoOf(info).format) ids.push(info.workflowId);
  return ids.sort();
}

export function refusalText({ node, message }: Pick<Failure, 'node' | 'message'>): string {
  return node ? `At ${node}: ${message}` : message;
}

/** A migration that has not got through its record yet, or has failed there. */
export function isMidway(segment: Segment): boolean {
  return (segment.options.reenacts ?? migrationReset(segment)) !== undefined && reenactedCalls(segment).length === 0;
}

async function withRunningChildren(client: Client, segment: Segment): Promise<OpenSegments> {
  const below: Segment[] = [];
  for (const child of segment.children.filter(({ end, parent }) => !end && parent)) {
    const tip = await runningChild(client, segment, child);
    if (tip && !tip.end) below.push(...(await withRunningChildren(client, tip)));
  }
  return [segment, ...below];
}

export async function readOpenSegments(client: Client, id: string): Promise<OpenSegments> {
  const tip = await readSegment(serverStore(client), { workflowId: id });
  if (!tip) throw unknownRun(id);
  refuseForeign(tip);
  if (tip.options.parent)
    throw new AgentError(
      'InvalidInput',
      `It is a sub-agent, which moves with its run. Migrate ${preview(tip.parentId)}.`,
    );
  if (tip.end?.status === 'continued') return readOpenSegments(client, id);
  if (tip.end && !(tip.end.status === 'failed' && isMidway(tip)))
    throw new AgentError(
      'RunClosed',
      `It is not open (${tip.end.status}). "polder resume" goes on with a run that has failed.`,
    );
  return withRunningChildren(client, tip);
}

function countByKind(steps: readonly PlannedStep[]): MigrationPlan['kept'] {
  const counts: MigrationPlan['kept'] = {};
  for (const { kind } of steps) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}

function rehearseRun(setting: Setting, tip: Segment, recording: Recording): Promise<Rehearsal> {
  const { options, firstRunId, workflowId } = tip;
  const settings = { scope: options.scope ?? firstRunId, runId: workflowId, start: options, model: options.model };
  return rehearse(setting, { agent: agentNamed(setting.app, tip.agent), recording, settings });
}

/** It adds to `orders.exact`, and throws why the run cannot move. */
export async function rehearseInFull(setting: Setting, tip: Segment, recording: Recording): Promise<Rehearsal> {
  const { orders } = setting;
  const found = await rehearseRun(setting, tip, recording);
  const misplaced = found.misplaced.filter((key) => !orders.exact.includes(key));
  if (misplaced.length > 0) {
    orders.exact.push(...misplaced);
    return rehearseInFull(setting, tip, recording);
  }
  const refusal = found.misfit ?? found.lacking;
  if (refusal) throw errorOf(refusal);
  if (found.reworded.length === 0) return found;
  refuseInsertedQuestion(found.reworded);

  const again = await rehearseRun({ ...setting, orders: { ...orders, seed: `${orders.seed} again` } }, tip, recording);
  const unsteady = found.reworded.find(({ wording }) => !again.reworded.some((other) => other.wording === wording));
  if (!unsteady) return found;
  const message =
    'Its open question is worded by random numbers, which would not be the same again. Draw them in a tool.';
  throw errorOf(misfit(unsteady.node, message));
}

export function planOf(rehearsal: Rehearsal, rest: Pick<MigrationPlan, 'reshaped' | 'movesTo'>): MigrationPlan {
  const { kept, added, dropped, standsAt, partial } = rehearsal;
  return { kept: countByKind(kept), added, dropped, reshaped: rest.reshaped, standsAt, partial, movesTo: rest.movesTo };
}

async function firstDivergence(planner: Planner, segments: OpenSegments): Promise<Prepared['need'] | undefined> {
  const isStuck = (segment: Segment): boolean => isMidway(segment) && (segment.end ?? segment.blocked) !== undefined;
  if (segments.some(isStuck)) return { reason: 'Its last migration failed.' };
  for (const segment of segments) {
    const found = await planner.divergenceOf(segment);
    if (found) return { node: found.node, reason: `It recorded ${found.recorded}, and the code now has ${found.now}.` };
  }
  return undefined;
}

/** Whether the graph's own check says all there is to say about what the run has stored. */
function startsAfresh({ state, steps }: Recording): boolean {
  return !state && steps.every((step) => step.kind !== 'agent' || !step.recording || startsAfresh(step.recording));
}

function asksPerson({ steps }: Recording): boolean {
  return steps.some((step) =>
    step.kind === 'agent' ? step.recording && asksPerson(step.recording) : step.kind === 'question' && isOpen(step),
  );
}

/** It gives the reason if the run needs no migration, and throws why it cannot move. */
export async function prepare(planner: Planner, segments: OpenSegments): Promise<Prepared | string> {
  const { client, app, options, warnings } = planner;
  const [tip] = segments;
  for (const segment of segments) warnings.addNodesOf(segment);
  if (!tip.end && isMidway(tip) && tip.blocked === undefined)
    return 'It has been migrated, and a worker has yet to take it up.';

  const fitting = new Fitting(app);
  const recording = await fitting.recording(await readRecording(client, tip));
  const reshaped = [...fitting.migrated];
  const movesTo = await versionToMoveTo(client, tip);
  const need =
    (await firstDivergence(planner, segments)) ??
    (reshaped[0] === undefined ? undefined : { reason: `The schema no longer takes ${reshaped[0]}.` }) ??
    (movesTo && { reason: 'It is pinned to an earlier version.' });
  const { allow = [], accept = [], by } = options;
  const orders = {
    by,
    allow: [...allow],
    accept: [...accept],
    exact: [],
    made: [],
    seed: recording.base.runId,
    at: Date.now(),
  };
  if (!need) {
    const isAfresh = startsAfresh(recording);
    const found = isAfresh && !asksPerson(recording) ? undefined : await rehearseRun({ app, orders }, tip, recording);
    if (found?.lacking && !isAfresh) throw errorOf(found.lacking);
    refuseInsertedQuestion(found?.reworded ?? []);
    warnings.addRewordings(found?.reworded ?? []);
    return 'It goes on under this code as it is.';
  }

  if (!movesTo && (await pinnedVersion(client, tip))) {
    const message =
      "It is pinned to its deployment's current version, which is not this code. Make the new version current first.";
    throw new AgentError('CodeChanged', message);
  }
  if (
    segments.some(({ cancelRequested, tasks }) =>
      tasks.some(({ eventId }) => eventId > (cancelRequested?.eventId ?? Infinity)),
    )
  )
    throw new AgentError(
      'RunOpen',
      'It is being cancelled, and cleans up. Let it end on its own code, or terminate it.',
    );
  refuseLargeRecording(recording);
  const rehearsal = await rehearseInFull({ app, orders }, tip, recording);
  warnings.addRewordings(rehearsal.reworded);
  return { recording, orders, need, plan: planOf(rehearsal, { reshaped, movesTo }) };
}
