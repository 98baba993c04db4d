import { CancelledFailure, TerminatedFailure, TimeoutFailure, WorkflowFailedError } from '@temporalio/client';
import { agentErrorBrand, describeFailure, type ErrorCode, type Failure } from '../core/failure.js';
import { failureIn, RUN_CANCELLED, RUN_TIMED_OUT, runTerminated } from '../format/failures.js';

/** Why a run ended, from the failure that Temporal recorded. */
function failureOfRun(cause: unknown): Failure {
  if (cause instanceof CancelledFailure) return { ...RUN_CANCELLED };
  if (cause instanceof TerminatedFailure) return runTerminated(cause.message);
  if (cause instanceof TimeoutFailure) return { ...RUN_TIMED_OUT };
  return failureIn(cause);
}

/** What `result()` rejects with. It is Temporal's `WorkflowFailedError`, and an `AgentError` too. */
export class RunFailedError extends WorkflowFailedError {
  readonly failure: Failure;
  readonly code: ErrorCode;
  readonly node: string | undefined;

  constructor({ cause, retryState }: WorkflowFailedError) {
    const failure = failureOfRun(cause);
    super(describeFailure(failure), cause, retryState);
    this.failure = failure;
    this.code = failure.code;
    this.node = failure.node;
    Object.defineProperty(this, agentErrorBrand, { value: true });
  }

  // Temporal's own check would take any WorkflowFailedError for one of these.
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof WorkflowFailedError && agentErrorBrand in value;
  }
}
