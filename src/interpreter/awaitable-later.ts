/**
 * Lets an author start several calls and await them one by one. Temporal blocks a run whose promise
 * is rejected before anything awaits it, so each promise that a node is given counts as handled.
 */
export function awaitableLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined);
  return promise;
}

/** The same for every promise that a function returns. */
export function startable<Args extends unknown[], T>(
  start: (...args: Args) => Promise<T>,
): (...args: Args) => Promise<T> {
  return (...args) => awaitableLater(start(...args));
}
