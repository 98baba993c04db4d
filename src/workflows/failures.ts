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

/** The server cuts a larger failure short, and its details with it. */
const MAX_MESSAGE_CHARACTERS = 20_000;

export function currentCancellation(): Error | undefined {
  return CancellationScope.current().consideredCancelled ? new CancelledFailure('The run was cancelled.') : undefined;
}

/** The failure with which a run ends. Its details are the `Failure` and the run's usage. */
export function runFailure(error: AgentError, usage?: RunUsage): ApplicationFailure {
  const failure = { ...failureOf(error), message: shorten(error.message, MAX_MESSAGE_CHARACTERS) };
  const result = ApplicationFailure.create({
    type: error.code,
    message: describeFailure(failure),
    nonRetryable: true,
    details: usage ? [failure, usage] : [failure],
  });
  result.stack = error.stack && shorten(error.stack, 2 * MAX_MESSAGE_CHARACTERS);
  return result;
}

/** What an update is refused with. */
export function refusal({ code, message }: Failure): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, code, { code, message });
}

/**
 * What a failed activity or child workflow reported, or else why Temporal ended it. Throws if the
 * caller was cancelled.
 */
export function reportOf(error: unknown): { details: unknown[]; reason: string } {
  const cancellation = currentCancellation();
  if (cancellation) throw cancellation;
  if (!(error instanceof TemporalFailure)) throw error;
  const { cause } = error;
  const details = cause instanceof ApplicationFailure ? (cause.details ?? []) : [];
  const isOurs = typeof (details[0] as Partial<Failure> | undefined)?.code === 'string';
  return { details: isOurs ? details : [], reason: rootCause(error) ?? messageOf(error) };
}
