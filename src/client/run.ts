import { WorkflowFailedError, WorkflowNotFoundError, type Client, type WorkflowHandle } from '@temporalio/client';
import { AgentError } from '../contracts/failure.js';
import { QUERY } from '../contracts/names.js';
import { preview } from '../contracts/text.js';
import { decodeValue } from '../contracts/values.js';
import type { RunStatus } from '../contracts/workflow.js';
import { RunFailedError } from './run-failure.js';

export function unknownRun(id: string): AgentError {
  return new AgentError('UnknownRun', `The server has no run ${preview(id)}. "polder list" shows those that it has.`);
}

/** One run of an agent, through every continue-as-new and resume. */
export class Run<Out> {
  readonly handle: WorkflowHandle;

  constructor(
    private readonly client: Client,
    readonly id: string,
  ) {
    this.handle = this.client.workflow.getHandle(id);
  }

  private async explained<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      if (error instanceof WorkflowFailedError) throw new RunFailedError(error);
      throw error instanceof WorkflowNotFoundError ? unknownRun(this.id) : error;
    }
  }

  /** Waits for the output. Rejects with a `RunFailedError`. */
  async result(): Promise<Out> {
    return decodeValue(await this.explained(this.handle.result())) as Out;
  }

  /** Where the run is, what it has used, and its trace. A worker answers it. */
  status(): Promise<RunStatus> {
    return this.explained(this.handle.query<RunStatus>(QUERY.status));
  }

  /** Asks the run to stop. Calls in flight are aborted, and sub-agents cancelled. */
  async cancel(): Promise<void> {
    await this.explained(this.handle.cancel());
  }
}
