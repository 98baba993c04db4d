// A worker only logs a promise that a run rejects before it awaits it. In memory, Node would end the process for one.
import { promiseHooks } from 'node:v8';

let areAllHarmless = false;

/** For a command, which owns its process. Marking promises one by one would triple their number. */
export function ignoreUnhandledRejections(): void {
  areAllHarmless = true;
  process.on('unhandledRejection', () => undefined);
}

/** Until the work has ended, each promise that is made while `isInRun` holds counts as handled. */
export async function withHarmlessRejections<T>(isInRun: () => boolean, work: () => Promise<T>): Promise<T> {
  if (areAllHarmless) return work();
  let isMarking = false;
  function markHandled(promise: Promise<unknown>): void {
    isMarking = true;
    promise.catch(() => undefined);
    isMarking = false;
  }
  const stop = promiseHooks.onInit((promise) => {
    // Not at once, since the promise is still being made.
    if (!isMarking && isInRun()) queueMicrotask(() => markHandled(promise));
  }) as () => void;
  try {
    return await work();
  } finally {
    stop();
  }
}
