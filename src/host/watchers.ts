// How a worker learns that somebody watches a run, with no event in its history and no Action on the bill.
//
// A watcher polls a task queue on which no task ever lies, and gives the segment's run id as its identity. The server
// lists who has polled lately, and any worker can read that list.
import type { Client } from '@temporalio/client';
import { hashText } from '../core/hash.js';

/** A watcher that has not shown itself for this long has left. It also covers clocks that differ. */
const PRESENT_FOR_MS = 30_000;
export const SHOW_EVERY_MS = 7_000;
/** The server takes no poll with less than 2 s to go. */
const POLL_MS = 3_000;
/** A sticky queue has one partition, so one answer lists all its pollers. */
const STICKY = 2;
const WORKFLOW_TASKS = 1;

function watchersOf({ options }: Client, normalName: string): { namespace: string; taskQueue: object } {
  return {
    namespace: options.namespace,
    taskQueue: { name: `watchers:${hashText(normalName)}`, kind: STICKY, normalName },
  };
}

export async function showWatcher(client: Client, taskQueue: string, runId: string): Promise<void> {
  const request = { ...watchersOf(client, taskQueue), identity: runId };
  await client.withDeadline(Date.now() + POLL_MS, () => client.workflowService.pollWorkflowTaskQueue(request));
}

export async function watchedRunIds(client: Client, taskQueue: string): Promise<Set<string>> {
  const request = { ...watchersOf(client, taskQueue), taskQueueType: WORKFLOW_TASKS };
  const { pollers } = await client.workflowService.describeTaskQueue(request);
  const present = pollers.filter(
    ({ lastAccessTime }) => Number(lastAccessTime?.seconds) * 1000 > Date.now() - PRESENT_FOR_MS,
  );
  return new Set(present.map(({ identity }) => identity ?? ''));
}
