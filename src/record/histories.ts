// Fetches histories as the server stores them.
import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { GRPC, grpcStatus, isOversized } from '../host/grpc.js';
import { retrieveExternalPayloads } from '../host/sdk-internals.js';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** Without a run id, the workflow's latest segment. */
export interface SegmentLocator {
  workflowId: string;
  runId?: string;
}

type PageRequest = temporal.api.workflowservice.v1.IGetWorkflowExecutionHistoryRequest;

export function isNotFound(error: unknown): boolean {
  return grpcStatus(error) === GRPC.notFound;
}

export function unknownRun(id: string): AgentError {
  return new AgentError('UnknownRun', `The server has no run ${preview(id)}. "polder list" shows those that it has.`);
}

/** A history page by page, with the payloads that are in external storage. `call` makes each call to the server. */
export async function* historyPages(
  client: Client,
  first: PageRequest,
  call = <T>(fetch: () => Promise<T>): Promise<T> => fetch(),
): AsyncIterable<HistoryEvent[]> {
  const { namespace, loadedDataConverter } = client.options;
  const request = { namespace, ...first };
  const fetch = () => client.workflowService.getWorkflowExecutionHistory(request);
  function fetchSmaller(error: unknown): ReturnType<typeof fetch> {
    // A connection that Polder did not make takes 4 MB at a time, which one batch of events stays under.
    if (!isOversized(error)) throw error;
    request.maximumPageSize = 1;
    return fetch();
  }
  do {
    const page = await call(() => fetch().catch(fetchSmaller));
    if (loadedDataConverter.externalStorage) await retrieveExternalPayloads(page, loadedDataConverter.externalStorage);
    request.nextPageToken = page.nextPageToken;
    yield page.history?.events ?? [];
  } while (request.nextPageToken?.length);
}

/** A segment's events, or undefined if the server no longer has it. */
export async function fetchEvents(client: Client, locator: SegmentLocator): Promise<HistoryEvent[] | undefined> {
  const pages: HistoryEvent[][] = [];
  const execution = { workflowId: locator.workflowId, runId: locator.runId };
  try {
    for await (const page of historyPages(client, { execution })) pages.push(page);
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
  return pages.flat();
}
