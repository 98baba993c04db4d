// Where the author's code gets its turn again after a wait.
import { awaitableLater } from '../core/awaitable.js';
import type { Run } from './run.js';
import type { Visit } from './visit.js';

/** The code that comes next may be what never returned, so it must not get the value that it was waiting for. */
export function throwIfOverrun({ effects }: Run): void {
  const overrun = effects.overrun();
  if (overrun) throw overrun;
}

/** A promise as a node is given it. */
export function handOver<T>(promise: Promise<T>, visit: Visit, run: Run): Promise<T> {
  visit.lastCall = new Error();
  // A promise more would change the order of the commands that a segment of format 1 has recorded.
  if (run.settings.format < 2) return awaitableLater(promise);
  return awaitableLater(
    promise.then((value) => {
      run.computing = visit;
      throwIfOverrun(run);
      return value;
    }),
  );
}
