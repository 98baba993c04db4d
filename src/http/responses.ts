// Answers and refusals, as JSON.
import { AgentError, failureOf, type ErrorCode } from '../core/failure.js';
import { toJsonText } from '../core/text.js';
import { wellFormed } from '../core/well-formed.js';
import { isPassing } from '../client/run-link.js';
import { GRPC, grpcStatus, isRateLimit, RATE_LIMITED } from '../host/grpc.js';
import type { ErrorBody } from './shapes.js';

/** Any other code says why a run cannot do what was asked, which is a conflict. */
const STATUSES: Partial<Record<ErrorCode, number>> = {
  InvalidInput: 400,
  InvalidAnswer: 400,
  InvalidLabels: 400,
  InvalidStorageValue: 400,
  NotSerializable: 400,
  Unauthenticated: 401,
  Forbidden: 403,
  NotFound: 404,
  UnknownAgent: 404,
  UnknownNode: 404,
  UnknownRequest: 404,
  UnknownRun: 404,
  PayloadTooLarge: 413,
  FileTooLarge: 413,
  InboxFull: 429,
  TooManyStreams: 429,
  InvalidApp: 500,
  InvalidConfig: 500,
  RequestFailed: 500,
  FileStoreUnavailable: 503,
  NoWorker: 503,
  ServerUnavailable: 503,
};

/** No cache between here and the user keeps an answer, and no browser takes one for a page. */
export const PRIVATE_HEADERS: Record<string, string> = {
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
};

/** A request that does not have its route's shape. */
export class Misshapen extends AgentError {
  constructor(
    message: string,
    readonly issues: ErrorBody['error']['issues'],
  ) {
    super('InvalidInput', message);
  }
}

export function json(value: unknown, status = 200): Response {
  const headers = { ...PRIVATE_HEADERS, 'content-type': 'application/json; charset=utf-8' };
  return new Response(toJsonText(wellFormed(value)), { status, headers });
}

/** What nobody expected goes to the log alone, since its words may hold anything. */
export function errorBody(error: unknown): ErrorBody {
  if (error instanceof Misshapen) return { error: { ...failureOf(error), issues: error.issues } };
  if (error instanceof AgentError) return { error: failureOf(error) };
  if (isRateLimit(error)) return { error: { code: 'ServerUnavailable', message: RATE_LIMITED } };
  if (isPassing(error)) {
    const message = 'The Temporal server did not answer. Open runs are kept: try again when it is back.';
    return { error: { code: 'ServerUnavailable', message } };
  }
  if (grpcStatus(error) === GRPC.invalidArgument)
    return { error: { code: 'InvalidInput', message: 'The Temporal server refused an id or a filter. Check them.' } };
  console.error(error);
  return { error: { code: 'RequestFailed', message: "The request failed. The server's log has the cause." } };
}

export function refusal(error: unknown): Response {
  const body = errorBody(error);
  return json(body, STATUSES[body.error.code] ?? 409);
}
