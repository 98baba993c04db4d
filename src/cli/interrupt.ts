import { Interrupted } from './exit.js';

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
