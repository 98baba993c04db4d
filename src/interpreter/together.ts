import type { Run } from './run.js';

/**
 * `Promise.all` in one cancellation scope. The first failure cancels the rest, and is thrown once
 * their calls have settled. After `stop` the rest are cancelled too, and the result is empty.
 */
export async function runTogether<T>(
  run: Run,
  start: (stop: () => void, fail: (error: unknown) => void) => Promise<T>[],
): Promise<T[]> {
  let ending: { error: unknown } | 'stopped' | undefined;
  const scope = run.effects.cancellable((cancel) => {
    const end = (reason: typeof ending): void => {
      ending ??= reason;
      cancel();
    };
    const tasks = start(
      () => end('stopped'),
      (error) => end({ error }),
    );
    return Promise.all(tasks.map((task) => task.catch((error: unknown) => end({ error }))));
  });
  const results = await scope.result.catch((error: unknown) => {
    ending ??= { error };
  });
  run.throwIfCancelled();
  if (typeof ending === 'object') throw ending.error;
  return ending ? [] : (results as T[]);
}
