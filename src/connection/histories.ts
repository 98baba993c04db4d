import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import type { LoadedDataConverter, Payload } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import type { RunRef } from '../contracts/calls.js';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** A run's events, or undefined if the server no longer has it. */
export async function fetchEvents(client: Client, { workflowId, runId }: RunRef): Promise<HistoryEvent[] | undefined> {
  try {
    return (await client.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? [];
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** The value of a payload, through the codecs. */
export async function decodePayload<T>(
  { payloadCodecs, payloadConverter }: LoadedDataConverter,
  payload: Payload | null | undefined,
): Promise<T | undefined> {
  if (!payload) return undefined;
  let payloads = [payload];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
  return payloads[0] && payloadConverter.fromPayload<T>(payloads[0]);
}
