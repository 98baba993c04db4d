import { setTimeout as delay } from 'node:timers/promises';
import { Interrupted } from './exit.js';

/** How long calls in flight get after Ctrl-C, except under `polder worker`. */
export const INTERRUPT_GRACE_MS = 3000;

let controller: AbortController | undefined;

/** Aborts at the first Ctrl-C, SIGTERM or hang-up, which no longer ends the process. A later one does. */
export function interruptSignal(): AbortSignal {
  if (controller) return controller.signal;
  const interruption = (controller = new AbortController());
  let firstAt = 0;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      const reason = new Interrupted(signal);
      firstAt ||= Date.now();
      // Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm.
      if (Date.now() - firstAt > 500) process.exit(reason.exitCode);
      interruption.abort(reason);
    });
  }
  return interruption.signal;
}

/** Resolves at the first interruption. */
export function interruption(): Promise<Interrupted> {
  const signal = interruptSignal();
  return new Promise((resolve) => {
    const settle = (): void => resolve(signal.reason as Interrupted);
    if (signal.aborted) settle();
    else signal.addEventListener('abort', settle);
  });
}

/** The work's result, unless an interruption comes first, which is thrown. */
export function unlessInterrupted<T>(work: Promise<T>): Promise<T> {
  return Promise.race([work, interruption().then((reason) => Promise.reject(reason))]);
}

/** Resolves when someone who pressed Ctrl-C has waited long enough. */
export async function shortlyAfterInterruption(): Promise<void> {
  await interruption();
  await delay(INTERRUPT_GRACE_MS);
}
