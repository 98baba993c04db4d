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

type PageRequest = temporal.api.workflowservice.v1.IGetWorkflowExecutionHistoryRequest;

interface Page {
  events: HistoryEvent[];
  nextPageToken?: Uint8Array;
}

/** A call of an activity, as far as a codec is told of it. */
export interface CallName {
  id: string;
  local: boolean;
}

const LOCAL_ACTIVITY_MARKER = 'core_local_activity';
export const GRPC = { notFound: 5, resourceExhausted: 8, unavailable: 14 } as const;

export function grpcStatus(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? grpcStatus(error.cause) : undefined;
}

export function isNotFound(error: unknown): boolean {
  return grpcStatus(error) === GRPC.notFound;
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
  return {
    events: page.history?.events ?? [],
    nextPageToken: page.nextPageToken?.length ? page.nextPageToken : undefined,
  };
}

async function fetchPages(client: Client, execution: RunLocator, maximumPageSize?: number): Promise<HistoryEvent[]> {
  const events: HistoryEvent[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await fetchPage(client, { execution, maximumPageSize, nextPageToken });
    for (const event of page.events) events.push(event);
    nextPageToken = page.nextPageToken;
  } while (nextPageToken);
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
    if (isNotFound(error)) return undefined;
    if (needsSmallPages(error)) return fetchPages(client, { workflowId, runId }, 1);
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

/** What a payload belongs to, for codecs that depend on it. */
export function payloadContext(
  where: { namespace: string; workflowId: string },
  call?: CallName,
): SerializationContext {
  return call
    ? { type: 'activity', ...where, activityId: call.id, isLocal: call.local }
    : { type: 'workflow', ...where };
}

/** The attempt of a local activity that a marker records, if it records one. `retried` if another follows. */
export function localActivityOf(
  marker: HistoryEvent['markerRecordedEventAttributes'],
): (CallName & { type: string; attempt: number; retried: boolean }) | undefined {
  const data = marker?.markerName === LOCAL_ACTIVITY_MARKER && marker.details?.data?.payloads?.[0]?.data;
  if (!data) return undefined;
  // The SDK's core writes this one itself, past any converter.
  const facts = JSON.parse(Buffer.from(data).toString()) as {
    activity_id: string;
    activity_type: string;
    attempt: number;
    backoff?: unknown;
  };
  const { activity_id: id, activity_type: type, attempt, backoff } = facts;
  return { id, type, local: true, attempt, retried: Boolean(backoff) };
}

export function eventId(id: HistoryEvent['eventId']): number {
  return Number(id ?? 0);
}

/** Milliseconds of a protobuf timestamp or duration. */
export function milliseconds(time: HistoryEvent['eventTime']): number {
  return Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
}
