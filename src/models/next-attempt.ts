// Whether a failed call is tried again, and when. Temporal waits half a second, and twice as long each time.
import { ModelError } from './gateway.js';
import { ProviderError } from './provider-error.js';

/** About 8 seconds in all, so that a server that is down is soon reported. */
const ATTEMPTS = 5;
/** About 2 minutes in all, which outlasts a limit that is counted by the minute. */
const ATTEMPTS_WHEN_BUSY = 9;

export function nextAttempt(
  error: unknown,
  attempt: number,
  maxAttempts: number | undefined,
): { retryable: boolean; retryAfterMs?: number } {
  if (!(error instanceof ModelError)) return { retryable: false };
  const { retryable, retryAfterMs } = error;
  if (maxAttempts !== undefined || !(error instanceof ProviderError && error.isBusy))
    return { retryable: retryable && attempt < (maxAttempts ?? ATTEMPTS), retryAfterMs };
  // A provider that asks for a short wait each time would use up the attempts within its minute.
  const backOffMs = attempt === 1 ? 0 : Math.min(250 * 2 ** attempt, 60_000);
  return {
    retryable: retryable && attempt < ATTEMPTS_WHEN_BUSY,
    retryAfterMs: retryAfterMs && Math.max(retryAfterMs, backOffMs),
  };
}
