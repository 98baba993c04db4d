// Heartbeats need the thread that tools run on. The heartbeat timeout outlasts one hold of it, and these
// make sure that the server hears of every call between two holds.
import { Context } from '@temporalio/activity';
import { heldMs, isCatchingUp, watchThread } from '../core/held-thread.js';

/** A cancel reaches an activity only in the answer to a heartbeat. */
const HEARTBEAT_INTERVAL_MS = 500;
const WARN_AFTER_MS = 5_000;

const beating = new Map<() => void, Context>();

function afterHold(heldForMs: number): void {
  for (const beat of beating.keys()) beat();
  if (heldForMs < WARN_AFTER_MS) return;
  const contexts = [...beating.values()];
  const inFlight = [...new Set(contexts.map(({ info }) => info.activityType))].join(', ');
  contexts[0]?.log.warn(
    `The worker's thread was held for ${Math.round(heldForMs / 1000)} s, and all its calls waited. In flight: ${inFlight}. Move synchronous work to a worker thread or a child process.`,
  );
}

/** Runs the current activity's work, and heartbeats for as long as it takes. */
export async function heartbeating<T>(work: () => Promise<T>, details?: () => unknown): Promise<T> {
  const context = Context.current();
  const beat = (): void => {
    if (!context.info.isLocal) context.heartbeat(details?.());
  };
  watchThread(afterHold);
  // The server has been counting since it handed the call over, which may have been when the hold began.
  if (isCatchingUp()) beat();
  const timer = setInterval(beat, HEARTBEAT_INTERVAL_MS);
  beating.set(beat, context);
  try {
    return await work();
  } finally {
    // If this call held the thread, the next may do so before any timer has fired.
    heldMs();
    beating.delete(beat);
    clearInterval(timer);
  }
}
