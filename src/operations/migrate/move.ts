// Moves one run: makes the calls that the code adds, and resets the run to the start of its segment with its orders.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { DirectCalls } from '../../app/direct-calls.js';
import { AgentError, describeFailure } from '../../core/failure.js';
import type { ResumeNote } from '../../format/calls.js';
import { ACTIVITY, FORMAT } from '../../format/names.js';
import type { MadeCall } from '../../format/recording.js';
import { reenactedCalls } from '../../record/briefing.js';
import { isWrite } from '../../record/calls.js';
import { keepMadeCall, readMadeCall } from '../../record/made-calls.js';
import type { Segment } from '../../record/segment.js';
import { sealed } from '../resume/plan.js';
import { moveAfterReset } from '../resume/version.js';
import { planOf, readOpenSegments, rehearseInFull, type OpenSegments, type Planner, type Prepared } from './plan.js';
import type { Setting } from './rehearsal.js';
import type { MigrationPlan } from './report.js';

const ACTIVITY_STARTED = 2;
const [EXCLUDE_SIGNALS, EXCLUDE_UPDATES] = [1, 2];
/** Where a run that no worker has touched is reset: just after its first task was scheduled. */
const BEFORE_ANY_TASK = 3;
const POLL_MS = 100;
const OPENING: readonly string[] = [ACTIVITY.reenacted, ACTIVITY.readLedger, ACTIVITY.request];

/** A failure is not kept, so that the next try asks again. A tool's own refusal is an answer like any other. */
function maker(client: Client, calls: DirectCalls, made: string[]): Setting['make'] {
  return async (call, run) => {
    const { key, node } = call.site;
    async function make(): Promise<MadeCall> {
      const { outcome, ...fresh } =
        call.kind === 'model'
          ? { outcome: undefined, ...(await calls.model(node, call.call)) }
          : await calls.read(call.tool, call.args, run, key);
      if (fresh.result.ok || outcome === 'failed') return keepMadeCall(client, key, fresh);
      throw new AgentError(
        fresh.result.error.code,
        `A call that the code adds has failed: ${fresh.result.error.message}`,
      );
    }
    const result = (await readMadeCall(client, key)) ?? (await make());
    if (!made.includes(key)) made.push(key);
    return result;
  };
}

/** Makes each once, also if the migration is tried again. It gives the plan as far as it can then be seen. */
export async function makeNewCalls(
  planner: Planner,
  calls: DirectCalls,
  tip: Segment,
  prepared: Prepared,
): Promise<MigrationPlan> {
  const { recording, orders, plan } = prepared;
  if (!plan.partial) return plan;
  const setting = { app: planner.app, orders, make: maker(planner.client, calls, orders.made) };
  return planOf(await rehearseInFull(setting, tip, recording), plan);
}

/** What a reset would cut off: a write, or any call that a worker is making. */
export async function callInFlight(client: Client, segments: OpenSegments): Promise<string | undefined> {
  for (const { workflowId, runId, calls, end } of segments) {
    const open = end ? [] : calls.filter((call) => !call.end);
    if (open.length === 0) continue;
    const { raw } = await client.workflow.getHandle(workflowId, runId).describe();
    const started = raw.pendingActivities?.filter(({ state }) => Number(state) === ACTIVITY_STARTED) ?? [];
    const busy = open.find(
      (call) =>
        isWrite(call) || call.type === ACTIVITY.undo || started.some(({ activityId }) => activityId === call.id),
    );
    if (busy)
      return `a call of ${busy.type === ACTIVITY.model ? 'a model' : busy.type} is in flight at ${busy.input.node}`;
  }
  return undefined;
}

/** A task that fails again adds events and changes nothing, so only what a task or a call has done counts. */
function progressOf(segments: OpenSegments): string {
  return segments
    .map(({ runId, tasks, calls, end }) => [runId, tasks.length, calls.filter((call) => call.end).length, end?.status])
    .join();
}

/** Gives the new segment's id, or nothing if the run has moved since its plan was made. */
export async function reset(
  client: Client,
  segments: OpenSegments,
  { orders, plan }: Prepared,
): Promise<string | undefined> {
  const [{ workflowId, runId, tasks, resets }] = segments;
  const { extension, closedMs } = resets.findLast((earlier) => earlier.note)?.note ?? {};
  const migration = await sealed(client, workflowId, orders);
  const note: ResumeNote = { polder: 'resume', format: FORMAT, extension, closedMs, abandoned: [runId], migration };
  if (progressOf(await readOpenSegments(client, workflowId)) !== progressOf(segments)) return undefined;
  const response = await client.workflowService.resetWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId: (tasks[0]?.eventId ?? BEFORE_ANY_TASK) as never,
    reason: JSON.stringify(note),
    requestId: randomUUID(),
    // The recording has them, each in its place.
    resetReapplyExcludeTypes: [EXCLUDE_SIGNALS, EXCLUDE_UPDATES],
    postResetOperations: plan.movesTo ? [moveAfterReset(plan.movesTo)] : [],
    identity: client.options.identity,
  });
  return response.runId;
}

/** It has got through its record, and has opened its requests again. */
function isTakenUp(segment: Segment): boolean {
  const { options, calls, children, pendingAt } = segment;
  const hasPlayed = (options.parent && !options.reenacts) || reenactedCalls(segment).length > 0;
  const isOpening = calls.some(({ type, end }) => !end && OPENING.includes(type));
  return hasPlayed && !isOpening && pendingAt === undefined && children.every(({ runId, end }) => runId ?? end);
}

/** Waits until the run stands where its plan said. False if no worker has got it there in time. It throws if the run has failed. */
export async function untilTakenUp(
  client: Client,
  workflowId: string,
  runId: string,
  patienceMs: number,
): Promise<boolean> {
  for (const giveUpAt = Date.now() + patienceMs; Date.now() < giveUpAt; await delay(POLL_MS)) {
    const segments = await readOpenSegments(client, workflowId).catch((error: unknown) => {
      if (error instanceof AgentError && error.code === 'RunClosed') return undefined;
      throw error;
    });
    if (segments?.[0].runId !== runId) return true;
    const { end } = segments[0];
    if (end?.failure) {
      const message = `It moved while it was being migrated, and has failed with ${describeFailure(end.failure)} Nothing was repeated. Migrate it again.`;
      throw new AgentError('CodeChanged', message);
    }
    if (segments.every(isTakenUp)) return true;
  }
  return false;
}
