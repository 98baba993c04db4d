// How a command ends. An action throws, or sets `process.exitCode`.
import { constants } from 'node:os';
import { AgentError, describeFailure, failureOf, messageOf, type Failure } from '../core/failure.js';
import { printJson, printNote } from './output.js';

export const EXIT = { ok: 0, failed: 1, usage: 2 } as const;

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

const GRPC_UNAVAILABLE = 14;

function isConnectionLoss(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && error.code === GRPC_UNAVAILABLE) || isConnectionLoss(error.cause);
}

export function failureFrom(error: unknown): Failure {
  if (error instanceof AgentError) return failureOf(error);
  if (isConnectionLoss(error)) {
    const message = 'The Temporal server stopped answering. Open runs are kept: try again when it is back.';
    return { code: 'ServerUnavailable', message };
  }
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
