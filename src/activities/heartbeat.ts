import { Context } from '@temporalio/activity';

/** A cancel reaches an activity only in the answer to a heartbeat. */
const HEARTBEAT_INTERVAL_MS = 500;

/** Runs the current activity's work, and heartbeats for as long as it takes. */
export async function heartbeating<T>(work: () => Promise<T>, details?: () => unknown): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(details?.()), HEARTBEAT_INTERVAL_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
