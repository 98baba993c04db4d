// Does one thing to each of many runs: a few at a time, with word of each, and with a way to stop between runs.
import { AgentError, failureOf, messageOf, type Failure, type Result } from '../core/failure.js';
import { preview } from '../core/text.js';
import { unavailability } from '../host/grpc.js';

const DEFAULT_CONCURRENCY = 4;

/** What came of one run among many. */
export type RunOutcome<T> = { id: string } & Result<T>;

/** How many runs are worked through. */
export interface BatchOptions<T> {
  /** How many at a time. The default is 4. */
  concurrency?: number;
  /** Once it aborts, no other run is begun. Those under way are finished. */
  signal?: AbortSignal;
  /** Called for each run as soon as it is done or refused. `done` counts that one too. */
  onProgress?: (outcome: RunOutcome<T>, progress: { done: number; total: number }) => void;
}

export function refusalOf(error: unknown): Failure {
  if (error instanceof AgentError) return failureOf(error);
  return unavailability(error) ?? { code: 'CommandFailed', message: messageOf(error) };
}

/**
 * The outcomes in the order of the ids, each id once. What `work` throws refuses that run alone, except that a server
 * which is unavailable stops the rest as the signal does. A run that was not begun has no outcome.
 */
export async function forEachRun<T>(
  ids: Iterable<string>,
  work: (id: string) => Promise<T>,
  { concurrency = DEFAULT_CONCURRENCY, signal, onProgress }: BatchOptions<T> = {},
): Promise<RunOutcome<T>[]> {
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new AgentError(
      'InvalidInput',
      `The concurrency must be a whole number above 0, and is ${preview(concurrency)}.`,
    );
  const unique = [...new Set(ids)];
  const waiting = unique.entries();
  const outcomes: RunOutcome<T>[] = [];
  let done = 0;
  let isServerGone = false;

  async function lane(): Promise<void> {
    for (const [index, id] of waiting) {
      if (signal?.aborted || isServerGone) return;
      const outcome = await work(id).then(
        (value): RunOutcome<T> => ({ id, ok: true, value }),
        (error: unknown): RunOutcome<T> => ({ id, ok: false, error: refusalOf(error) }),
      );
      isServerGone ||= !outcome.ok && outcome.error.code === 'ServerUnavailable';
      outcomes[index] = outcome;
      onProgress?.(outcome, { done: ++done, total: unique.length });
    }
  }
  await Promise.all(Array.from({ length: Math.min(concurrency, unique.length) }, lane));
  return outcomes;
}
