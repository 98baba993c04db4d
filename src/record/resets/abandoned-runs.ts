// Finds the runs that resets have left behind.
import type { Client } from '@temporalio/client';
import type { RunRef } from '../../format/calls.js';
import { readRun } from '../decode-run.js';
import type { RunLocator } from '../histories.js';
import type { RunRecord } from '../run-record.js';

const READS_AT_ONCE = 8;
const SCHEDULED = 1;

/** Runs that no history links to, such as the first of two resets of one run. Listing is eventually consistent. */
async function listedRuns(client: Client, workflowId: string, root: RunRecord, until: number): Promise<RunRef[]> {
  const runs: RunRef[] = [];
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
async function markUnstarted(client: Client, run: RunRecord): Promise<void> {
  const open = run.calls.filter(({ end }) => !end);
  if (!run.end || open.length === 0) return;
  const { pendingActivities } = await client.workflowService.describeWorkflowExecution({
    namespace: client.options.namespace,
    execution: { workflowId: run.workflowId, runId: run.runId },
  });
  for (const call of open) {
    const pending = pendingActivities.find(({ activityId }) => activityId === call.id);
    if (Number(pending?.state) === SCHEDULED && pending?.attempt === 1 && !pending.lastStartedTime)
      call.end = { eventId: run.end.eventId, at: run.end.at, how: 'cancelled' };
  }
}

/**
 * The runs in `first`, and all that they lead to: the bases of their resets, their continuations and
 * their sub-agents. `root` is the run that they were left for, at the time `until`, and is not among them.
 */
export async function* abandonedRuns(
  client: Client,
  root: RunRecord,
  first: readonly RunRef[],
  until: number,
): AsyncGenerator<RunRecord> {
  const seen = new Set([root.previousRunId]);
  if (!first.some(({ runId }) => runId === root.runId)) seen.add(root.runId);
  const queue: RunLocator[] = [];
  const add = (...runs: RunRef[]): void => {
    for (const run of runs) if (!seen.has(run.runId) && seen.add(run.runId)) queue.push(run);
  };
  const addBases = ({ workflowId, resets }: RunRecord): void => {
    for (const { baseRunId, note } of resets)
      for (const runId of [baseRunId, ...(note?.abandoned ?? [])]) add({ workflowId, runId });
  };
  add(...first, ...(await listedRuns(client, root.workflowId, root, until)));
  addBases(root);
  while (queue.length > 0) {
    for (const run of await Promise.all(queue.splice(0, READS_AT_ONCE).map((next) => readRun(client, next)))) {
      if (!run) continue;
      addBases(run);
      if (run.end?.nextRunId) add({ workflowId: run.workflowId, runId: run.end.nextRunId });
      for (const { workflowId, runId, end } of run.children) {
        if (runId) add({ workflowId, runId });
        else if (!end) add(...(await listedRuns(client, workflowId, root, until)));
      }
      await markUnstarted(client, run);
      yield run;
    }
  }
}
