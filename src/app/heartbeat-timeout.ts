import type { PolderConfig } from '../config.js';
import { toMilliseconds } from '../core/duration.js';
import { AgentError, messageOf } from '../core/failure.js';
import { preview } from '../core/text.js';

/** Below this, a busy worker is taken for dead, and its payments for lost. */
const SHORTEST_MS = 5_000;

export function heartbeatTimeoutOf({ heartbeatTimeout }: PolderConfig): number | undefined {
  if (heartbeatTimeout === undefined) return undefined;
  const what = 'heartbeatTimeout in polder.config.ts';
  let milliseconds: number;
  try {
    milliseconds = toMilliseconds(heartbeatTimeout, what);
  } catch (error) {
    throw new AgentError('InvalidConfig', messageOf(error));
  }
  if (milliseconds >= SHORTEST_MS) return milliseconds;
  throw new AgentError(
    'InvalidConfig',
    `${what} is ${preview(heartbeatTimeout)}, so a busy worker would be taken for dead. Write "${SHORTEST_MS / 1000}s" or more.`,
  );
}
