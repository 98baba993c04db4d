import type { Duration } from '@temporalio/common';
import ms from 'ms';
import { AgentError } from './failure.js';
import { preview } from './text.js';

export type { Duration };

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;

/** Milliseconds of a number or of text such as `'3 days'`. `what` names the setting in the error. */
export function toMilliseconds(duration: Duration, what: string): number {
  const parsed = typeof duration === 'string' && duration.length > 0 ? ms(duration as ms.StringValue) : duration;
  if (typeof parsed === 'number' && Number.isFinite(parsed) && parsed >= 0) return Math.ceil(parsed);
  throw new AgentError(
    'InvalidInput',
    `${what} is not a duration: ${preview(duration)}. Write milliseconds, or text such as "30s" or "3 days".`,
  );
}

export function optionalMilliseconds(duration: Duration | undefined, what: string): number | undefined {
  return duration === undefined ? undefined : toMilliseconds(duration, what);
}

export function formatDuration(milliseconds: number): string {
  return ms(milliseconds, { long: true });
}
