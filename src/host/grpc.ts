// It imports nothing of Temporal's, so that the command line can use it before Temporal is loaded.

export const GRPC = {
  cancelled: 1,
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
