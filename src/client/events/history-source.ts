// What a watcher asks of the server. None of it needs a worker, or adds to a history.
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError } from '../../core/failure.js';
import type { LiveText } from '../../format/calls.js';
import { startIn, type Decoder } from '../../record/decoder.js';
import type { SegmentStart } from '../../record/facts.js';
import { historyPages, isNotFound, type HistoryEvent } from '../../record/histories.js';
import { isPassing, type RunLink } from '../run-link.js';

/** How long a watcher waits for a server that has gone away. */
const OUTAGE_MS = 60_000;
const RETRY_AFTER_MS = 500;

/** What the first event says of a segment, and its own id. */
export type KnownSegment = SegmentStart & { runId: string };

export class HistorySource {
  constructor(
    readonly link: RunLink,
    readonly signal: AbortSignal,
  ) {}

  private async call<T>(request: () => Promise<T>): Promise<T> {
    let giveUpAt: number | undefined;
    for (;;) {
      try {
        return await this.link.abortable(this.signal, request);
      } catch (error) {
        if (!isPassing(error)) throw error;
        giveUpAt ??= Date.now() + OUTAGE_MS;
        const message = 'The Temporal server stopped answering. When it is back, watch again from the last cursor.';
        if (Date.now() >= giveUpAt) throw new AgentError('ServerUnavailable', message, { cause: error });
      }
      await delay(RETRY_AFTER_MS, undefined, { signal: this.signal });
    }
  }

  /** With `waitNewEvent`, goes on until the Temporal run has closed. */
  pages(runId: string, options: { waitNewEvent?: boolean; maximumPageSize?: number }): AsyncIterable<HistoryEvent[]> {
    const request = { execution: { workflowId: this.link.id, runId }, ...options };
    return historyPages(this.link.client, request, (fetch) => this.call(fetch));
  }

  async latestRunId(): Promise<string> {
    return (await this.call(() => this.link.describe())).runId;
  }

  /** Undefined if the server no longer has the run. */
  async start(runId: string): Promise<KnownSegment | undefined> {
    try {
      for await (const [event] of this.pages(runId, { maximumPageSize: 1 })) {
        const start = startIn(event);
        if (start) return { ...start, runId };
      }
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
    return undefined;
  }

  /** The last heartbeat of each pending call that has one, by activity id. */
  async heartbeats(runId: string, decoder: Decoder, wanted: ReadonlySet<string>): Promise<Map<string, LiveText>> {
    const { workflowService, options } = this.link.client;
    const request = { namespace: options.namespace, execution: { workflowId: this.link.id, runId } };
    const { pendingActivities } = await this.call(() => workflowService.describeWorkflowExecution(request));
    const found = new Map<string, LiveText>();
    for (const { activityId, heartbeatDetails } of pendingActivities) {
      if (!activityId || !wanted.has(activityId)) continue;
      // One that is in external storage cannot be read here, and its text comes with the reply.
      const live = await decoder
        .value<LiveText>(heartbeatDetails, { activityId, isLocal: false })
        .catch(() => undefined);
      if (typeof live?.text === 'string') found.set(activityId, live);
    }
    return found;
  }
}
