// Fetches histories as the server stores them.
import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { GRPC, grpcStatus } from '../host/grpc.js';
import { retrieveExternalPayloads } from '../host/sdk-internals.js';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** Without a run id, the workflow's latest segment. */
export interface SegmentLocator {
  workflowId: string;
  runId?: string;
}

type PageRequest = temporal.api.workflowservice.v1.IGetWorkflowExecutionHistoryRequest;

interface Page {
  events: HistoryEvent[];
  nextPageToken?: Uint8Array;
}

export function isNotFound(error: unknown): boolean {
  return grpcStatus(error) === GRPC.notFound;
}

export function unknownRun(id: string): AgentError {
  return new AgentError('UnknownRun', `The server has no run ${preview(id)}. "polder list" shows those that it has.`);
}

/** A connection that Polder did not make takes 4 MB at a time, which one batch of events stays under. */
export function needsSmallPages(error: unknown): boolean {
  return grpcStatus(error) === GRPC.resourceExhausted;
}

/** One page of a history, with the payloads that are in external storage. */
export async function fetchPage(client: Client, request: PageRequest): Promise<Page> {
  const { namespace, loadedDataConverter } = client.options;
  const { externalStorage } = loadedDataConverter;
  const page = await client.workflowService.getWorkflowExecutionHistory({ namespace, ...request });
  if (externalStorage) await retrieveExternalPayloads(page, externalStorage);
  return {
    events: page.history?.events ?? [],
    nextPageToken: page.nextPageToken?.length ? page.nextPageToken : undefined,
  };
}

async function fetchPages(
  client: Client,
  execution: SegmentLocator,
  maximumPageSize?: number,
): Promise<HistoryEvent[]> {
  const events: HistoryEvent[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await fetchPage(client, { execution, maximumPageSize, nextPageToken });
    for (const event of page.events) events.push(event);
    nextPageToken = page.nextPageToken;
  } while (nextPageToken);
  return events;
}

/** A segment's events, or undefined if the server no longer has it. */
export async function fetchEvents(
  client: Client,
  { workflowId, runId }: SegmentLocator,
): Promise<HistoryEvent[] | undefined> {
  try {
    return await fetchPages(client, { workflowId, runId });
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (needsSmallPages(error)) return fetchPages(client, { workflowId, runId }, 1);
    throw error;
  }
}
