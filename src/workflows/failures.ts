import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  rootCause,
  TemporalFailure,
} from '@temporalio/workflow';
import { describeFailure, failureOf, messageOf, type AgentError, type Failure } from '../core/failure.js';
import { shorten } from '../core/text.js';
import type { RunUsage } from '../core/usage.js';
import { ownDetails, RUN_CANCELLED } from '../format/failures.js';
import type { StoredEntry } from '../format/ledger.js';

/** The server cuts a larger failure short, and its details with it. */
const MAX_MESSAGE_CHARACTERS = 20_000;

export function currentCancellation(): Error | undefined {
  return CancellationScope.current().consideredCancelled ? new CancelledFailure(RUN_CANCELLED.message) : undefined;
}

/** The failure with which a run ends. Its details are the `Failure`, the run's usage, and a sub-agent's entries. */
export function runFailure(error: AgentError, usage?: RunUsage, entries?: StoredEntry[]): ApplicationFailure {
  const failure = { ...failureOf(error), message: shorten(error.message, MAX_MESSAGE_CHARACTERS) };
  const result = ApplicationFailure.create({
    type: error.code,
    message: describeFailure(failure),
    nonRetryable: true,
    details: [failure, usage, entries].filter(Boolean),
  });
  result.stack = error.stack && shorten(error.stack, 2 * MAX_MESSAGE_CHARACTERS);
  return result;
}

/** What an update is refused with. */
export function refusal({ code, message }: Failure): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, code, { code, message });
}

export function throwIfCancelled(): void {
  const cancellation = currentCancellation();
  if (cancellation) throw cancellation;
}

/**
 * For the `catch` around an activity or a child workflow: what it reported, and why Temporal says it ended.
 * The caller's own cancellation, and any error that is not Temporal's, are thrown again.
 */
export function explainOrRethrow(error: unknown): { failure?: Failure; reason: string } {
  throwIfCancelled();
  if (!(error instanceof TemporalFailure)) throw error;
  const [failure] = ownDetails(error.cause);
  return { failure, reason: rootCause(error) ?? messageOf(error) };
}
