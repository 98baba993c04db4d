// Finds the runs that resets have left behind.
import type { Client } from '@temporalio/client';
import type { SegmentRef } from '../../format/calls.js';
import type { SegmentLocator } from '../histories.js';
import { continuedFrom, readSegment, serverStore, type Segment } from '../segment.js';

const READS_AT_ONCE = 8;
const SCHEDULED = 1;

/** Runs that no history links to, such as the first of two resets of one run. Listing is eventually consistent. */
async function listedRuns(client: Client, workflowId: string, root: Segment, until: number): Promise<SegmentRef[]> {
  const runs: SegmentRef[] = [];
  try {
    for await (const info of client.workflow.list({ query: `WorkflowId = ${JSON.stringify(workflowId)}` })) {
      const { runId, startTime, closeTime, raw } = info;
      const related = workflowId !== root.workflowId || !raw.firstRunId || raw.firstRunId === root.firstRunId;
      const overlaps = startTime.getTime() <= until && (closeTime?.getTime() ?? Infinity) > root.startedAt;
      if (related && overlaps) runs.push({ workflowId, runId });
    }
  } catch {
    // A server may not offer listing, or not to this client. The links in the histories remain.
  }
  return runs;
}

/** The history does not say whether a call with no end had started, but the run's description does. */
async function markUnstarted(client: Client, segment: Segment): Promise<void> {
  const open = segment.calls.filter(({ end }) => !end);
  if (!segment.end || open.length === 0) return;
  const { pendingActivities } = await client.workflowService.describeWorkflowExecution({
    namespace: client.options.namespace,
    execution: { workflowId: segment.workflowId, runId: segment.runId },
  });
  for (const call of open) {
    const pending = pendingActivities.find(({ activityId }) => activityId === call.id);
    if (Number(pending?.state) === SCHEDULED && pending?.attempt === 1 && !pending.lastStartedTime)
      call.end = { eventId: segment.end.eventId, at: segment.end.at, how: 'cancelled' };
  }
}

/**
 * The runs in `first`, and all that they lead to: the bases of their resets, their continuations and
 * their sub-agents. `root` is the run that they were left for, at the time `until`, and is not among them.
 */
export async function* abandonedRuns(
  client: Client,
  root: Segment,
  first: readonly SegmentRef[],
  until: number,
): AsyncGenerator<Segment> {
  const seen = new Set([continuedFrom(root)]);
  if (!first.some(({ runId }) => runId === root.runId)) seen.add(root.runId);
  const queue: SegmentLocator[] = [];
  const add = (...runs: SegmentRef[]): void => {
    for (const segment of runs) {
      if (!seen.has(segment.runId)) queue.push(segment);
      seen.add(segment.runId);
    }
  };
  const addBases = ({ workflowId, resets }: Segment): void => {
    for (const { baseRunId, note } of resets)
      for (const runId of [baseRunId, ...(note?.abandoned ?? [])]) add({ workflowId, runId });
  };
  add(...first, ...(await listedRuns(client, root.workflowId, root, until)));
  addBases(root);
  while (queue.length > 0) {
    for (const segment of await Promise.all(
      queue.splice(0, READS_AT_ONCE).map((next) => readSegment(serverStore(client), next)),
    )) {
      if (!segment) continue;
      addBases(segment);
      if (segment.end?.nextRunId) add({ workflowId: segment.workflowId, runId: segment.end.nextRunId });
      for (const { workflowId, runId, end } of segment.children) {
        if (runId) add({ workflowId, runId });
        else if (!end) add(...(await listedRuns(client, workflowId, root, until)));
      }
      await markUnstarted(client, segment);
      yield segment;
    }
  }
}
