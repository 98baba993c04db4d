// How a command ends. An action throws, or sets `process.exitCode`, or is interrupted.
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { untilAborted } from '../core/awaitable.js';
import { AgentError, describeFailure, failureOf, messageOf, type Failure } from '../core/failure.js';
import { unavailability } from '../host/grpc.js';
import { printJson, printNote } from './terminal/output.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, undecided: 3 } as const;

/** The command line itself is wrong. */
export class UsageError extends AgentError {
  constructor(message: string) {
    super('InvalidUsage', message);
  }
}

/** Ctrl-C, or a signal like it. */
export class Interrupted extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super(`Interrupted by ${signal}.`);
  }

  get exitCode(): number {
    return 128 + constants.signals[this.signal];
  }
}

export function failureFrom(error: unknown): Failure {
  if (error instanceof AgentError) return failureOf(error);
  const unavailable = unavailability(error);
  if (unavailable) return unavailable;
  const cause = error instanceof Error && error.cause !== undefined ? ` (${messageOf(error.cause)})` : '';
  return { code: 'CommandFailed', message: `${messageOf(error)}${cause}. POLDER_DEBUG=1 shows the stack.` };
}

/** Says what went wrong, and sets the exit code. */
export function reportError(error: unknown, { json, id }: { json: boolean; id?: string | null }): void {
  if (error instanceof Interrupted) {
    process.exitCode = error.exitCode;
    return;
  }
  const failure = failureFrom(error);
  printNote(describeFailure(failure));
  if (process.env.POLDER_DEBUG) console.error(error);
  if (json) printJson({ id, status: 'failed', error: failure });
  process.exitCode = failure.code === 'InvalidUsage' || failure.code === 'UnknownAgent' ? EXIT.usage : EXIT.failed;
}

/** How long calls in flight get after Ctrl-C, except under `polder worker`. */
export const INTERRUPT_GRACE_MS = 3000;
/** How long it may then take to tell the server of those that are given up. */
export const HAND_BACK_MS = 1000;

let controller: AbortController | undefined;

/** Aborts at the first Ctrl-C, SIGTERM or hang-up, which no longer ends the process. A later one does. */
export function interruptSignal(): AbortSignal {
  if (controller) return controller.signal;
  controller = new AbortController();
  let firstAt = 0;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      const reason = new Interrupted(signal);
      firstAt ||= Date.now();
      // Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm.
      if (Date.now() - firstAt > 500) process.exit(reason.exitCode);
      controller?.abort(reason);
    });
  }
  return controller.signal;
}

/** Resolves at the first interruption. */
export async function interruption(): Promise<void> {
  const signal = interruptSignal();
  if (!signal.aborted) await once(signal, 'abort');
}

/** The work's result, unless an interruption comes first, which is thrown. */
export function unlessInterrupted<T>(work: Promise<T>): Promise<T> {
  return untilAborted(work, interruptSignal());
}

/** Resolves when someone who pressed Ctrl-C has waited long enough. */
export async function shortlyAfterInterruption(): Promise<void> {
  await interruption();
  await delay(INTERRUPT_GRACE_MS);
}
