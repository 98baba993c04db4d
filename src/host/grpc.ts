// It imports nothing of Temporal's, so that the command line can use it before Temporal is loaded.
import type { Failure } from '../core/failure.js';

export const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  aborted: 10,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
} as const;

/** The status of the call to the server that an error, or one of its causes, comes from. */
export function grpcStatus(error: unknown): number | undefined {
  if (!(error instanceof Error)) return undefined;
  if ('code' in error && typeof error.code === 'number' && 'metadata' in error) return error.code;
  return grpcStatus(error.cause);
}

function serverWords(error: unknown): string {
  return error instanceof Error ? `${error.message} ${serverWords(error.cause)}` : '';
}

/** gRPC has one status for this and for a rate limit, and only its words tell them apart. */
export function isOversized(error: unknown): boolean {
  return grpcStatus(error) === GRPC.resourceExhausted && /larger than max|length too large/.test(serverWords(error));
}

/** The server has done nothing, and asks for fewer requests. A full query buffer says instead that no worker answers. */
export function isRateLimit(error: unknown): boolean {
  if (grpcStatus(error) !== GRPC.resourceExhausted || isOversized(error)) return false;
  return !serverWords(error).includes('query buffer');
}

export const RATE_LIMITED =
  'The Temporal server keeps refusing requests, because of a rate limit. Open runs are kept: try again later, or raise the limit of the namespace.';

/** For an error which only says that the server is gone or busy. */
export function unavailability(error: unknown): Failure | undefined {
  if (isRateLimit(error)) return { code: 'ServerUnavailable', message: RATE_LIMITED };
  if (grpcStatus(error) !== GRPC.unavailable) return undefined;
  const message = 'The Temporal server stopped answering. Open runs are kept: try again when it is back.';
  return { code: 'ServerUnavailable', message };
}

/** The server's names for what a reset can leave out. */
export const NOT_REAPPLIED = { signals: 1, updates: 2 } as const;
