// Histories as the server stores them, and their payloads as values.
import { isGrpcServiceError, type Client } from '@temporalio/client';
import type { LoadedDataConverter, Payload, SerializationContext } from '@temporalio/common';
import {
  decodeOptionalSinglePayload,
  externalStorageRetrieveVisitOptions,
  newDriverOperationLimit,
  visit,
  walkGetWorkflowExecutionHistoryResponse,
} from '@temporalio/common/internal/internal-non-workflow';
import type { temporal } from '@temporalio/proto';

export type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** Without a run id, the workflow's latest run. */
export interface RunLocator {
  workflowId: string;
  runId?: string;
}

const GRPC = { notFound: 5, resourceExhausted: 8 };

export function grpcStatus(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? grpcStatus(error.cause) : undefined;
}

async function fetchPages(client: Client, execution: RunLocator, maximumPageSize?: number): Promise<HistoryEvent[]> {
  const { namespace, loadedDataConverter } = client.options;
  const { externalStorage } = loadedDataConverter;
  const events: HistoryEvent[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const request = { namespace, execution, maximumPageSize, nextPageToken };
    const page = await client.workflowService.getWorkflowExecutionHistory(request);
    if (externalStorage) {
      await visit(
        page,
        walkGetWorkflowExecutionHistoryResponse,
        externalStorageRetrieveVisitOptions({
          externalStorage,
          payloadCache: false,
          driverOperationLimit: newDriverOperationLimit(externalStorage),
        }),
      );
    }
    for (const event of page.history?.events ?? []) events.push(event);
    nextPageToken = page.nextPageToken;
  } while (nextPageToken?.length);
  return events;
}

/** A run's events, or undefined if the server no longer has it. */
export async function fetchEvents(
  client: Client,
  { workflowId, runId }: RunLocator,
): Promise<HistoryEvent[] | undefined> {
  try {
    return await fetchPages(client, { workflowId, runId });
  } catch (error) {
    const code = grpcStatus(error);
    if (code === GRPC.notFound) return undefined;
    // A connection that Polder did not make takes 4 MB at a time, which one batch of events stays under.
    if (code === GRPC.resourceExhausted) return fetchPages(client, { workflowId, runId }, 1);
    throw error;
  }
}

/** The value of a payload, through the codecs. */
export async function decodePayload<T>(
  converter: LoadedDataConverter,
  payload: Payload | null | undefined,
  context?: SerializationContext,
): Promise<T | undefined> {
  return payload ? ((await decodeOptionalSinglePayload<T>(converter, payload, context)) as T) : undefined;
}

export function eventId(id: HistoryEvent['eventId']): number {
  return Number(id ?? 0);
}

/** Milliseconds of a protobuf timestamp or duration. */
export function milliseconds(time: HistoryEvent['eventTime']): number {
  return Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
}
