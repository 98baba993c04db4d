// Moves one run: makes the calls that the code adds, and resets the run to the start of its segment with its orders.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import type { DirectCalls } from '../../app/direct-calls.js';
import { AgentError, describeFailure, type Failure } from '../../core/failure.js';
import type { RunInfo } from '../../core/tool.js';
import type { ResumeNote } from '../../format/calls.js';
import { ACTIVITY, FORMAT } from '../../format/names.js';
import type { MadeCall } from '../../format/recording.js';
import { sealed } from '../../host/data-converter.js';
import { NOT_REAPPLIED } from '../../host/grpc.js';
import type { CallOf } from '../../interpreter/reenactment/reenactment.js';
import { reenactedCalls } from '../../record/briefing.js';
import { isWrite } from '../../record/calls.js';
import { BEFORE_ANY_TASK } from '../../record/last-work.js';
import { keepMadeCall, readMadeCall } from '../../record/made-calls.js';
import type { Segment } from '../../record/segment.js';
import { moveAfterReset } from '../resume/version.js';
import {
  isMidway,
  planOf,
  readOpenSegments,
  rehearseInFull,
  type OpenSegments,
  type Planner,
  type Prepared,
} from './plan.js';
import type { Setting } from './play-part.js';
import type { MigrationPlan } from './report.js';

const ACTIVITY_STARTED = 2;
const POLL_MS = 100;
const OPENING: readonly string[] = [ACTIVITY.reenacted, ACTIVITY.readLedger, ACTIVITY.request];

/**
 * A model's reply is kept at once, and serves a later try too. A read is put into `reads`, since by then it may be stale.
 * A failure is not kept, so that the next try asks again. A tool's own refusal is an answer like any other.
 */
function maker(client: Client, calls: DirectCalls, made: string[], reads: Map<string, MadeCall>): Setting['make'] {
  function refusal({ code, message }: Failure): AgentError {
    return new AgentError(code, `A call that the code adds has failed: ${message}`);
  }
  async function ask({ site: { key, node }, call }: CallOf<'model'>): Promise<MadeCall> {
    const kept = await readMadeCall(client, key);
    if (kept) return kept;
    const fresh = await calls.model(node, call);
    if (!fresh.result.ok) throw refusal(fresh.result.error);
    await keepMadeCall(client, key, fresh);
    return fresh;
  }
  async function read({ site: { key }, tool, args }: CallOf<'read'>, run: RunInfo): Promise<MadeCall> {
    const known = reads.get(key);
    if (known) return known;
    const { outcome, result } = await calls.read(tool, args, run, key);
    if (!result.ok && outcome !== 'failed') throw refusal(result.error);
    reads.set(key, { result });
    return { result };
  }
  return async (call, run) => {
    const result = await (call.kind === 'model' ? ask(call) : read(call, run));
    if (!made.includes(call.site.key)) made.push(call.site.key);
    return result;
  };
}

/** It gives the plan as far as it can be seen with their results. */
export async function makeNewCalls(
  { client, app, warnings }: Planner,
  calls: DirectCalls,
  tip: Segment,
  { recording, orders, plan }: Prepared,
): Promise<MigrationPlan> {
  if (!plan.partial) return plan;
  const reads = new Map<string, MadeCall>();
  const rehearsal = await rehearseInFull(
    { app, orders, make: maker(client, calls, orders.made, reads) },
    tip,
    recording,
  );
  for (const [key, read] of reads) await keepMadeCall(client, key, read);
  warnings.addRewordings(rehearsal.reworded);
  return planOf(rehearsal, plan);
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
    resetReapplyExcludeTypes: [NOT_REAPPLIED.signals, NOT_REAPPLIED.updates],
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
    const { failure } = segments[0].end ?? {};
    const blocked = segments.find((segment) => segment.options.reenacts && isMidway(segment))?.blocked;
    const stopped = failure ? `failed with ${describeFailure(failure)}` : blocked && `a blocked sub-agent: ${blocked}`;
    if (stopped) {
      const why = 'The workers have other code, or the run did what its plan could not see';
      throw new AgentError(
        'CodeChanged',
        `${why}, and it has ${stopped} Nothing was repeated or undone. Migrate it again.`,
      );
    }
    if (segments.every(isTakenUp)) return true;
  }
  return false;
}
