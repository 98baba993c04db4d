// What a watcher asks of the server. None of it adds to a history.
import { untilAborted } from '../../core/awaitable.js';
import type { LiveText } from '../../format/calls.js';
import type { JournalEntry } from '../../format/journal.js';
import type { RunStatus } from '../../format/workflow.js';
import { showWatcher, SHOW_EVERY_MS } from '../../host/watchers.js';
import { blockageOf } from '../../record/blockage.js';
import { completesTask, resetIn, startIn, type Decoder } from '../../record/decoder.js';
import type { SegmentStart } from '../../record/facts.js';
import { historyPages, isNotFound, type HistoryEvent } from '../../record/histories.js';
import { throughOutage } from '../outage.js';
import { isPassing, type RunLink } from '../run-link.js';
import { shared } from './shared-requests.js';

const JOURNAL_PATIENCE_MS = 3_000;
const START_PAGE_SIZE = 10;

/** What the first event says of a segment, and its own id. */
export type KnownSegment = SegmentStart & { runId: string };

export class HistorySource {
  constructor(
    readonly link: RunLink,
    readonly signal: AbortSignal,
  ) {}

  private patiently<T>(request: () => Promise<T>): Promise<T> {
    const remedy = 'watch again from the last cursor';
    return throughOutage(request, { isOutage: isPassing, remedy, signal: this.signal });
  }

  private call<T>(request: () => Promise<T>): Promise<T> {
    return this.patiently(() => this.link.abortable(this.signal, request));
  }

  /** The request ends with the watcher that made it, and then the others make it again. */
  private share<T>(key: string, freshMs: number, request: () => Promise<T>): Promise<T> {
    const { link, signal } = this;
    signal.throwIfAborted();
    return untilAborted(
      shared(link.client, key, freshMs, () => link.abortable(signal, request)),
      signal,
    );
  }

  /** Asks the run's workers for text as it is written. A client that may only read cannot, and gets larger pieces. */
  showWatcher(runId: string, taskQueue: string): void {
    const show = (): Promise<void> => showWatcher(this.link.client, taskQueue, runId).catch(() => undefined);
    this.share(`watch ${runId}`, SHOW_EVERY_MS, show).catch(() => undefined);
  }

  /** The entries that the run holds after this workflow task. It is best effort, since it takes a worker. */
  async unrecorded(runId: string, task: number): Promise<JournalEntry[]> {
    const glance = (): Promise<RunStatus | undefined> => this.link.glance(JOURNAL_PATIENCE_MS, runId);
    const status = await this.share(`status ${runId} ${task}`, JOURNAL_PATIENCE_MS, glance);
    return status?.journal ?? [];
  }

  /** With `waitNewEvent`, goes on until the Temporal run has closed. */
  pages(runId: string, options: { waitNewEvent?: boolean; maximumPageSize?: number }): AsyncIterable<HistoryEvent[]> {
    const request = { execution: { workflowId: this.link.id, runId }, ...options };
    return historyPages(this.link.client, request, (fetch) => this.call(fetch));
  }

  /** The segment whose record this one re-enacts, if it does. */
  async migratedFrom({ runId, originalRunId }: KnownSegment): Promise<string | undefined> {
    let base: string | undefined;
    if (runId === originalRunId) return undefined;
    for await (const events of this.pages(runId, { maximumPageSize: START_PAGE_SIZE })) {
      for (const event of events) {
        if (completesTask(event)) return base;
        const reset = resetIn(event);
        if (reset) base = reset.note?.migration === undefined ? undefined : reset.baseRunId;
      }
    }
    return base;
  }

  async latestRunId(): Promise<string> {
    return (await this.call(() => this.link.describe())).runId;
  }

  blockage(runId: string): Promise<string | undefined> {
    return this.call(() => blockageOf(this.link.client, { workflowId: this.link.id, runId }));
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
  async heartbeats(
    runId: string,
    decoder: Decoder,
    wanted: ReadonlySet<string>,
    freshMs: number,
  ): Promise<Map<string, LiveText>> {
    const { workflowService, options } = this.link.client;
    const request = { namespace: options.namespace, execution: { workflowId: this.link.id, runId } };
    const { pendingActivities } = await this.patiently(() =>
      this.share(`describe ${runId}`, freshMs, () => workflowService.describeWorkflowExecution(request)),
    );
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
