// Temporal's failures in Polder's terms.
import { ApplicationFailure } from '@temporalio/common';
import { AgentError, failureOf, messageOf, type Failure } from '../core/failure.js';
import { preview } from '../core/text.js';

export const RUN_CANCELLED: Readonly<Failure> = { code: 'Cancelled', message: 'The run was cancelled.' };
export const RUN_TIMED_OUT: Readonly<Failure> = {
  code: 'TimedOut',
  message: "The run reached Temporal's workflow timeout.",
};

/** The failure that Polder put in an error's details, or else the error's own words. */
export function failureIn(error: unknown): Failure {
  const detail = error instanceof ApplicationFailure ? (error.details?.[0] as Partial<Failure> | undefined) : undefined;
  return typeof detail?.code === 'string'
    ? failureOf(detail as Failure)
    : { code: 'NodeFailed', message: messageOf(error) };
}

export function unknownRun(id: string): AgentError {
  return new AgentError('UnknownRun', `The server has no run ${preview(id)}. "polder list" shows those that it has.`);
}
