// Calls to one workflow id that neither hang nor get lost, and that fail with a code.
import {
  ApplicationFailure,
  QueryNotRegisteredError,
  WorkflowFailedError,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowHandle,
} from '@temporalio/client';
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { formatDuration } from '../core/duration.js';
import { AgentError, messageOf } from '../core/failure.js';
import { preview } from '../core/text.js';
import { isMigration } from '../format/calls.js';
import { ownDetails } from '../format/failures.js';
import { QUERY } from '../format/names.js';
import { BETWEEN_RUNS, shownRequest } from '../format/people.js';
import type { RunStatus } from '../format/workflow.js';
import { GRPC, grpcStatus, isRateLimit, RATE_LIMITED } from '../host/grpc.js';
import { blockageOf } from '../record/blockage.js';
import { unknownRun } from '../record/histories.js';
import { throughOutage } from './outage.js';
import { patient } from '../host/patient-client.js';

export const DEFAULT_WORKER_TIMEOUT_MS = 30_000;
const RETRY_AFTER_MS = 50;
const MAX_RETRY_AFTER_MS = 1_000;
const OUTAGE_STATUSES: readonly unknown[] = [GRPC.resourceExhausted, GRPC.aborted, GRPC.unavailable];
const PASSING_STATUSES: readonly unknown[] = [...OUTAGE_STATUSES, GRPC.cancelled, GRPC.deadlineExceeded];

export function isOpen({ status }: WorkflowExecutionDescription): boolean {
  return status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW';
}

/** Whether the same call may succeed a moment later. */
export function isPassing(error: unknown): boolean {
  return PASSING_STATUSES.includes(grpcStatus(error));
}

export class RunLink {
  readonly client: Client;
  readonly handle: WorkflowHandle;

  constructor(
    client: Client,
    readonly id: string,
    private readonly workerTimeoutMs: number = DEFAULT_WORKER_TIMEOUT_MS,
  ) {
    this.client = patient(client);
    this.handle = this.client.workflow.getHandle(id);
  }

  to(workflowId: string): RunLink {
    return new RunLink(this.client, workflowId, this.workerTimeoutMs);
  }

  /** The latest Temporal run with this id, if there is one. */
  async find(): Promise<WorkflowExecutionDescription | undefined> {
    try {
      return await this.handle.describe();
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }

  async describe(): Promise<WorkflowExecutionDescription> {
    const found = await this.find();
    if (!found) throw unknownRun(this.id);
    return found;
  }

  async describeOpen(): Promise<WorkflowExecutionDescription> {
    const found = await this.describe();
    if (isOpen(found)) return found;
    throw new AgentError(
      'RunClosed',
      `The run ${preview(this.id)} is already closed (${found.status.name.toLowerCase()}), so this changed nothing.`,
    );
  }

  /** Temporal's client never removes its listener, so each call gets a signal of its own. */
  async abortable<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const own = new AbortController();
    setMaxListeners(0, signal, own.signal);
    const abort = (): void => own.abort();
    signal.addEventListener('abort', abort);
    try {
      return await this.client.withAbortSignal(own.signal, call);
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  private async queryStatus(runId?: string): Promise<RunStatus> {
    const status = await this.client.workflow.getHandle(this.id, runId).query<RunStatus>(QUERY.status);
    return { ...status, requests: status.requests.map(shownRequest) };
  }

  /** One try at the status, which gives up soon. */
  async glance(timeoutMs: number, runId?: string): Promise<RunStatus | undefined> {
    const query = (): Promise<RunStatus> => this.queryStatus(runId);
    return this.client.withDeadline(Date.now() + timeoutMs, query).catch(() => undefined);
  }

  /** Waits for as long as the run takes. Each outage of the server gets the same patience. */
  async result(): Promise<unknown> {
    for (;;) {
      try {
        return await this.handle.result();
      } catch (error) {
        if (error instanceof WorkflowFailedError && isMigration(error.cause?.message)) continue;
        if (!isPassing(error)) throw error;
      }
      // A deadline or a signal of the caller's own fails this too, and is no outage.
      await throughOutage(() => this.handle.describe(), {
        isOutage: (error) => OUTAGE_STATUSES.includes(grpcStatus(error)),
        remedy: `ask again for the result of the run ${preview(this.id)}, which is kept`,
      });
      await delay(MAX_RETRY_AFTER_MS);
    }
  }

  status(): Promise<RunStatus> {
    return this.untilWorkerAnswers('', () => this.queryStatus());
  }

  /** For a query that gives null while the workflow loads its state. */
  async queryWhenReady<T>(name: string, ...args: unknown[]): Promise<T> {
    const deadline = Date.now() + this.workerTimeoutMs;
    for (;;) {
      const answer = await this.untilWorkerAnswers('', () => this.handle.query<T | null, unknown[]>(name, ...args));
      if (answer !== null) return answer;
      await this.describeOpen();
      if (Date.now() >= deadline) throw await this.noWorker('', undefined);
      await delay(RETRY_AFTER_MS);
    }
  }

  update<T>(name: string, ...args: [] | [unknown]): Promise<T> {
    return this.deliver((updateId) =>
      this.handle.executeUpdate<T, [unknown]>(name, { args: args as [unknown], updateId }),
    );
  }

  /** Every try has the same update id, so the server applies one at most. */
  deliver<T>(send: (updateId: string) => Promise<T>): Promise<T> {
    const updateId = randomUUID();
    return this.untilWorkerAnswers(' It may still arrive when a worker does, and is safe to send again.', () =>
      send(updateId),
    );
  }

  private async untilWorkerAnswers<T>(note: string, call: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + this.workerTimeoutMs;
    for (let pause = RETRY_AFTER_MS; ; pause = Math.min(2 * pause, MAX_RETRY_AFTER_MS)) {
      try {
        return await this.client.withDeadline(deadline, call);
      } catch (error) {
        await this.throwIfFinal(error);
        if (Date.now() + pause >= deadline) throw await this.noWorker(note, error);
      }
      await delay(pause);
    }
  }

  private async throwIfFinal(error: unknown): Promise<void> {
    if (error instanceof WorkflowUpdateFailedError) {
      const refusal = error.cause instanceof ApplicationFailure ? error.cause : undefined;
      if (refusal?.type === BETWEEN_RUNS) return;
      const [failure] = ownDetails(refusal);
      if (failure) throw new AgentError(failure.code, messageOf(refusal), { cause: error });
      await this.describeOpen();
      throw new AgentError('NodeFailed', `The run could not take this: ${messageOf(error.cause)}`, { cause: error });
    }
    // A run that has just continued as new is not found either.
    if (error instanceof WorkflowNotFoundError) await this.describeOpen();
    else if (error instanceof QueryNotRegisteredError) throw error;
    // A run whose last workflow task failed takes no update or query until one succeeds.
    else if (!isPassing(error) && grpcStatus(error) !== GRPC.failedPrecondition) throw error;
  }

  private async noWorker(note: string, cause: unknown): Promise<AgentError> {
    if (isRateLimit(cause)) return new AgentError('ServerUnavailable', RATE_LIMITED + note, { cause });
    const run = await this.find().catch(() => undefined);
    if (!run) {
      const message = `The Temporal server did not answer for the run ${preview(this.id)}. Check that it is up.${note}`;
      return new AgentError('ServerUnavailable', message, { cause });
    }
    const blocked = await blockageOf(this.client, { workflowId: this.id }).catch(() => undefined);
    const remedy =
      blocked === undefined
        ? `Start one for the task queue ${preview(run.taskQueue)} with "polder worker".`
        : `Its workflow task keeps failing (${blocked}): "polder replay" says whether the code changed under it, and "polder migrate" moves it to new code.`;
    const message = `No worker answered for the run ${preview(this.id)} within ${formatDuration(this.workerTimeoutMs)}. ${remedy}${note}`;
    return new AgentError('NoWorker', message, { cause });
  }
}
