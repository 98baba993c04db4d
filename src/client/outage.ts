// How long a client waits for a server that has gone away.
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError } from '../core/failure.js';
import { isRateLimit, RATE_LIMITED } from '../host/grpc.js';

/** A minute's outage, and then the pause that gRPC leaves before it connects again. */
const OUTAGE_MS = 120_000;
const RETRY_AFTER_MS = 500;

interface Patience {
  isOutage(error: unknown): boolean;
  /** What to do when the server is back. */
  remedy: string;
  signal?: AbortSignal;
}

/** Repeats a request until the server answers it, or else fails with `ServerUnavailable`. */
export async function throughOutage<T>(request: () => Promise<T>, patience: Patience): Promise<T> {
  let giveUpAt: number | undefined;
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!patience.isOutage(error)) throw error;
      giveUpAt ??= Date.now() + OUTAGE_MS;
      const message = isRateLimit(error)
        ? RATE_LIMITED
        : `The Temporal server stopped answering. When it is back, ${patience.remedy}.`;
      if (Date.now() >= giveUpAt) throw new AgentError('ServerUnavailable', message, { cause: error });
    }
    await delay(RETRY_AFTER_MS, undefined, { signal: patience.signal });
  }
}
