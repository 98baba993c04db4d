import type { Client } from '@temporalio/client';
import { fetchEvents, type HistoryEvent } from '../../src/record/histories.js';

/** The history of each Temporal run of a workflow, oldest first. */
export async function historiesOf(client: Client, workflowId: string) {
  const histories: HistoryEvent[][] = [];
  let runId: string | undefined;
  do {
    const events = await fetchEvents(client, { workflowId, runId });
    if (!events) break;
    histories.unshift(events);
    runId = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? undefined;
  } while (runId);
  return histories;
}
