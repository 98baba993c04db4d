// What a watcher asks of the server. None of it needs a worker, or adds to a history.
import { setTimeout as delay } from 'node:timers/promises';
import { WorkflowFailedError } from '@temporalio/client';
import type { Payload, ProtoFailure, SerializationContext } from '@temporalio/common';
import { decodeOptionalFailureToOptionalError } from '@temporalio/common/internal/internal-non-workflow';
import { AgentError, messageOf, type Failure } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { decodeValue } from '../../core/values.js';
import type { LiveText } from '../../format/calls.js';
import {
  decodePayload,
  fetchPage,
  isNotFound,
  needsSmallPages,
  payloadContext,
  type CallName,
  type HistoryEvent,
} from '../../record/histories.js';
import { failureIn } from '../../record/run-failures.js';
import { failureOfRun } from '../run-failure.js';
import { isPassing, type RunLink } from '../run-link.js';
import type { Happening } from './run-event.js';

/** How long a watcher waits for a server that has gone away. */
const OUTAGE_MS = 60_000;
const RETRY_AFTER_MS = 500;

/** What the first event says of a Temporal run. A reset run has the `original` of its base. */
export interface RunStart {
  runId: string;
  original: string;
  first: string;
  previous?: string;
}

export class HistorySource {
  constructor(
    readonly link: RunLink,
    readonly signal: AbortSignal,
  ) {}

  private context(call?: CallName): SerializationContext {
    return payloadContext({ namespace: this.link.client.options.namespace, workflowId: this.link.id }, call);
  }

  async decode<T>(payload: Payload | null | undefined, call?: CallName): Promise<T | undefined> {
    try {
      return await decodePayload<T>(this.link.client.options.loadedDataConverter, payload, this.context(call));
    } catch (cause) {
      throw new AgentError(
        'InvalidHistory',
        `The run ${preview(this.link.id)} cannot be decoded: ${messageOf(cause)}. Give the client the dataConverter that wrote it.`,
        { cause },
      );
    }
  }

  async decodeFailure(failure: ProtoFailure | null | undefined, call: CallName): Promise<Failure> {
    const converter = this.link.client.options.loadedDataConverter;
    return failureIn(await decodeOptionalFailureToOptionalError(converter, failure, this.context(call)));
  }

  private async call<T>(request: () => Promise<T>): Promise<T> {
    for (let giveUpAt: number | undefined; ; await delay(RETRY_AFTER_MS, undefined, { signal: this.signal })) {
      try {
        return await this.link.abortable(this.signal, request);
      } catch (error) {
        if (!isPassing(error)) throw error;
        if (Date.now() < (giveUpAt ??= Date.now() + OUTAGE_MS)) continue;
        const message = 'The Temporal server stopped answering. When it is back, watch again from the last cursor.';
        throw new AgentError('ServerUnavailable', message, { cause: error });
      }
    }
  }

  /** With `waitNewEvent`, goes on until the Temporal run has closed. */
  async *pages(
    runId: string,
    options: { waitNewEvent?: boolean; maximumPageSize?: number },
  ): AsyncIterable<HistoryEvent[]> {
    const request = { execution: { workflowId: this.link.id, runId }, ...options };
    let nextPageToken: Uint8Array | undefined;
    do {
      const page = await this.call(() =>
        fetchPage(this.link.client, { ...request, nextPageToken }).catch((error: unknown) => {
          if (needsSmallPages(error)) request.maximumPageSize = 1;
          throw error;
        }),
      );
      nextPageToken = page.nextPageToken;
      yield page.events;
    } while (nextPageToken);
  }

  async latestRunId(): Promise<string> {
    return (await this.call(() => this.link.describe())).runId;
  }

  /** Undefined if the server no longer has the run. */
  async start(runId: string): Promise<RunStart | undefined> {
    try {
      for await (const [event] of this.pages(runId, { maximumPageSize: 1 })) {
        const started = event?.workflowExecutionStartedEventAttributes;
        if (!started) continue;
        return {
          runId,
          original: started.originalExecutionRunId || runId,
          first: started.firstExecutionRunId || runId,
          previous: started.continuedExecutionRunId || undefined,
        };
      }
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
    return undefined;
  }

  /** The last heartbeat of each pending call that has one, by activity id. */
  async heartbeats(runId: string, wanted: ReadonlySet<string>): Promise<Map<string, LiveText>> {
    const { workflowService, options } = this.link.client;
    const request = { namespace: options.namespace, execution: { workflowId: this.link.id, runId } };
    const { pendingActivities } = await this.call(() => workflowService.describeWorkflowExecution(request));
    const found = new Map<string, LiveText>();
    for (const { activityId, heartbeatDetails } of pendingActivities) {
      if (!activityId || !wanted.has(activityId)) continue;
      // One that is in external storage cannot be read here, and its text comes with the reply.
      const live = await this.decode<LiveText | null>(heartbeatDetails?.payloads?.[0], {
        id: activityId,
        local: false,
      }).catch(() => undefined);
      if (typeof live?.text === 'string') found.set(activityId, live);
    }
    return found;
  }

  /** How a closed run ended. */
  async ending(runId: string): Promise<Happening> {
    const handle = this.link.client.workflow.getHandle(this.link.id, runId, { followRuns: false });
    try {
      return { type: 'end', status: 'completed', output: decodeValue(await this.call(() => handle.result())) };
    } catch (thrown) {
      if (!(thrown instanceof WorkflowFailedError)) throw thrown;
      const error = failureOfRun(thrown.cause);
      return { type: 'end', status: 'failed', error, node: error.node };
    }
  }
}
