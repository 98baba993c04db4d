// A promise costs about as much as a pure node does, and each one more changes the order of recorded commands. So the
// interpreter makes a promise only where the author's code has made one.
import type { Awaitable } from './json.js';

export function isPending<T>(value: Awaitable<T>): value is Promise<T> {
  return typeof (value as Partial<Promise<T>> | null | undefined)?.then === 'function';
}

/** `then`, but at once for a value that is already there. */
export function andThen<T, R>(value: Awaitable<T>, next: (value: T) => Awaitable<R>): Awaitable<R> {
  return isPending(value) ? Promise.resolve(value).then(next) : next(value);
}

/** `try` and `catch` around work that may or may not give a promise. */
export function settle<T, R>(
  work: () => Awaitable<T>,
  onValue: (value: T) => R,
  onError: (thrown: unknown) => never,
): Awaitable<R> {
  const finish = (value: T): R => {
    try {
      return onValue(value);
    } catch (thrown) {
      return onError(thrown);
    }
  };
  let value: Awaitable<T>;
  try {
    value = work();
  } catch (thrown) {
    return onError(thrown);
  }
  return isPending(value) ? Promise.resolve(value).then(finish, onError) : finish(value);
}

/** Ends with the signal, even if the work does not heed it. With `graceMs` the work has that long to settle first. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal, graceMs?: number): Promise<T> {
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const giveUp = (): void => reject(signal.reason as Error);
    const onAbort = (): void => {
      if (graceMs === undefined) giveUp();
      else timer = setTimeout(giveUp, graceMs);
    };
    signal.addEventListener('abort', onAbort);
    if (signal.aborted) onAbort();
    void work.then(resolve, reject).finally(() => {
      signal.removeEventListener('abort', onAbort);
      clearTimeout(timer);
    });
  });
}

/**
 * Lets an author start several calls and await them one by one. Node and Temporal object to a promise that
 * is rejected before anything awaits it, so each promise that a node is given counts as handled.
 */
export function awaitableLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined);
  return promise;
}
