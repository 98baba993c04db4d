// Why a run cannot go on. The server records only the first of a row of failed workflow tasks, and counts the rest.
import type { Client } from '@temporalio/client';
import { Decoder } from './decoder.js';
import type { FactBody } from './facts.js';
import { isNotFound, type HistoryEvent, type SegmentLocator } from './histories.js';

/** A lost worker costs a task one attempt, and a held thread up to three. */
const PASSING_ATTEMPTS = 3;
const KEEPS_TIMING_OUT = "Its workflow task timed out, and no attempt since has completed. See the workers' logs.";
const TAIL_EVENTS = 20;

/** Why a segment is blocked after this fact, if it is. */
export function blockedAfter(before: string | undefined, fact: FactBody): string | undefined {
  if (fact.type === 'taskFailed') return fact.reason;
  if (fact.type === 'taskPending' && fact.attempt > PASSING_ATTEMPTS) return before ?? KEEPS_TIMING_OUT;
  return fact.type === 'taskCompleted' ? undefined : before;
}

export function blockedBySubAgent(workflowId: string, reason: string): string {
  return `In the sub-agent ${workflowId}: ${reason}`;
}

async function* newestFirst(client: Client, execution: SegmentLocator): AsyncGenerator<HistoryEvent> {
  const request = { namespace: client.options.namespace, execution, maximumPageSize: TAIL_EVENTS };
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.getWorkflowExecutionHistoryReverse({ ...request, nextPageToken });
    yield* page.history?.events ?? [];
    nextPageToken = page.nextPageToken;
  } while (nextPageToken?.length);
}

async function readBlockage(client: Client, execution: SegmentLocator): Promise<string | undefined> {
  const { namespace, loadedDataConverter: converter } = client.options;
  const { pendingWorkflowTask } = await client.workflowService.describeWorkflowExecution({ namespace, execution });
  if (!pendingWorkflowTask) return undefined;
  const decoder = new Decoder(execution.workflowId, { namespace, converter });
  for await (const event of newestFirst(client, execution)) {
    const fact = await decoder.taskEnding(event);
    if (fact?.type === 'taskCompleted') break;
    if (fact?.type === 'taskFailed') return fact.reason;
  }
  return blockedAfter(undefined, { type: 'taskPending', attempt: pendingWorkflowTask.attempt ?? 1 });
}

/** What the fold of a whole history would say, from its last events. It takes one request if no task is pending. */
export function blockageOf(client: Client, execution: SegmentLocator): Promise<string | undefined> {
  return readBlockage(client, execution).catch((error: unknown) => {
    if (isNotFound(error)) return undefined;
    throw error;
  });
}
