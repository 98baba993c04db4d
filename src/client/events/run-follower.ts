// Follows one Temporal run: its history, the heartbeats of its model calls, and what it has not recorded yet.
import { setTimeout as delay } from 'node:timers/promises';
import type { HistoryEvent } from '../../record/histories.js';
import type { Position } from './cursor.js';
import { HistoryReader, type OpenModelCall, type Reading } from './history-reader.js';
import type { HistorySource } from './history-source.js';
import { RESTART, stepsToHeartbeat, stepsToReply, type TextStep } from './live-text.js';
import { resetOf } from './route.js';
import type { Happening } from './run-event.js';

const HEARTBEAT_POLL_MS = 50;
const JOURNAL_POLL_MS = 200;
const JOURNAL_PATIENCE_MS = 3_000;

/** Where a follower's findings go. Before each `deliver`, it moves its position to just after that event. */
export interface Outlet {
  readonly follow: boolean;
  deliver(happening: Happening): void;
  room(): Promise<void>;
  fail(error: unknown): void;
  /** Resolves when the sub-agent's events have all been delivered. It never rejects. */
  followChild(child: { workflowId: string; node: string }, position: Position, signal: AbortSignal): Promise<void>;
}

/** How a Temporal run closed. `next` is the run that continues it. */
export interface Closing {
  event: number;
  next?: string;
}

interface Child {
  workflowId: string;
  runId: string;
  followed?: Promise<void>;
}

function closingOf(event: HistoryEvent): Closing | undefined {
  const continued = event.workflowExecutionContinuedAsNewEventAttributes;
  const closed =
    continued ??
    event.workflowExecutionCompletedEventAttributes ??
    event.workflowExecutionFailedEventAttributes ??
    event.workflowExecutionCanceledEventAttributes ??
    event.workflowExecutionTerminatedEventAttributes ??
    event.workflowExecutionTimedOutEventAttributes;
  return closed ? { event: Number(event.eventId), next: continued?.newExecutionRunId ?? undefined } : undefined;
}

function endedChild(event: HistoryEvent): number | undefined {
  const ended =
    event.childWorkflowExecutionCompletedEventAttributes ??
    event.childWorkflowExecutionFailedEventAttributes ??
    event.childWorkflowExecutionCanceledEventAttributes ??
    event.childWorkflowExecutionTerminatedEventAttributes ??
    event.childWorkflowExecutionTimedOutEventAttributes;
  return ended ? Number(ended.initiatedEventId) : undefined;
}

/** The server may show these before they are stored, and then give their ids to other events. */
function isProvisional(event: HistoryEvent): boolean {
  return Boolean(event.workflowTaskScheduledEventAttributes ?? event.workflowTaskStartedEventAttributes);
}

export class RunFollower {
  private readonly reader: HistoryReader;
  private readonly children = new Map<number, Child>();
  private readonly closed = new AbortController();
  private readonly runId: string;
  /** The events before the position have been read again, for the calls and sub-agents that they opened. */
  private caughtUp = false;
  private journalIsStale = false;
  private readonly polling = { heartbeats: false, journal: false };

  constructor(
    private readonly source: HistorySource,
    private readonly position: Position,
    private readonly outlet: Outlet,
  ) {
    this.reader = new HistoryReader(source);
    this.runId = position.run;
  }

  /** Resolves when the run closes, or, if it is not to be followed, with nothing at the end of its history. */
  async read(): Promise<Closing | undefined> {
    const stop = (): void => this.closed.abort();
    this.source.signal.addEventListener('abort', stop);
    try {
      for await (const events of this.source.pages(this.runId, { waitNewEvent: this.outlet.follow })) {
        for (const event of events) {
          const closing = closingOf(event);
          if (closing) return this.close(closing);
          await this.outlet.room();
          await this.take(event);
        }
        if (this.outlet.follow && this.caughtUp) this.startPolling();
      }
      for (const { followed } of this.children.values()) await followed;
      return undefined;
    } finally {
      this.source.signal.removeEventListener('abort', stop);
      stop();
    }
  }

  private async take(event: HistoryEvent): Promise<void> {
    const { position } = this;
    const id = Number(event.eventId);
    const isNew = id >= position.event && !isProvisional(event);
    if (event.workflowTaskCompletedEventAttributes) this.journalIsStale = true;
    await this.trackChildren(event, isNew);
    const reading = await this.reader.read(event);
    if (isNew) {
      if (id > position.event) Object.assign(position, { event: id, part: undefined });
      if (resetOf(event) && !position.part) this.forgetAbandoned();
      this.deliver(reading);
      Object.assign(position, { event: id + 1, part: undefined });
    }
    this.caughtUp ||= id + 1 >= position.event;
    if (this.caughtUp) this.followChildren();
  }

  private deliver({ settled, happenings }: Reading): void {
    const { position } = this;
    const done = position.part ?? 0;
    if (settled && done === 0) {
      const { scheduled, call, text } = settled;
      this.write(scheduled, call, stepsToReply(position.text?.[scheduled], text));
      delete position.text?.[scheduled];
    }
    for (const [index, { happening, seq }] of happenings.entries()) {
      if (index < done || this.cameAhead(seq)) continue;
      position.part = index + 1;
      this.outlet.deliver(happening);
    }
  }

  private cameAhead(seq: number | undefined): boolean {
    const { ahead } = this.position;
    return seq !== undefined && ahead !== undefined && ahead[0] <= seq && seq <= ahead[1];
  }

  private write(scheduled: number, { call, node }: OpenModelCall, steps: TextStep[]): void {
    for (const { event, progress } of steps) {
      (this.position.text ??= {})[scheduled] = progress;
      this.outlet.deliver({ ...event, call, node });
    }
  }

  private hasText(scheduled: number | string): boolean {
    return Boolean(this.position.text?.[Number(scheduled)]?.[1]);
  }

  /** At a reset: what the watcher has from beyond this point no longer holds. */
  private forgetAbandoned(): void {
    const hadText = Object.keys(this.position.text ?? {}).some((scheduled) => this.hasText(scheduled));
    Object.assign(this.position, { text: undefined, ahead: undefined });
    if (hadText) this.outlet.deliver({ type: 'restart' });
  }

  private close(closing: Closing): Closing {
    this.closed.abort();
    for (const [scheduled, call] of this.reader.modelCalls)
      if (this.hasText(scheduled)) this.write(scheduled, call, [RESTART]);
    return closing;
  }

  private async trackChildren(event: HistoryEvent, isNew: boolean): Promise<void> {
    const started = event.childWorkflowExecutionStartedEventAttributes;
    const { workflowId, runId } = started?.workflowExecution ?? {};
    if (workflowId && runId && this.reader.childNodes.has(workflowId))
      this.children.set(Number(started?.initiatedEventId), { workflowId, runId });
    const ended = endedChild(event);
    if (ended === undefined) return;
    await this.children.get(ended)?.followed;
    this.children.delete(ended);
    if (!isNew) return;
    delete this.position.children?.[ended];
    this.position.event = Number(event.eventId) + 1;
    this.position.part = undefined;
  }

  private followChildren(): void {
    for (const [initiated, child] of this.children) {
      if (child.followed) continue;
      const { workflowId, runId } = child;
      const position = ((this.position.children ??= {})[initiated] ??= { run: runId, event: 1 });
      const node = this.reader.childNodes.get(workflowId) ?? '';
      child.followed = this.outlet.followChild({ workflowId, node }, position, this.closed.signal);
    }
  }

  private startPolling(): void {
    this.poll(
      'heartbeats',
      HEARTBEAT_POLL_MS,
      () => this.reader.modelCalls.size > 0,
      () => this.readHeartbeats(),
    );
    this.poll(
      'journal',
      JOURNAL_POLL_MS,
      () => this.journalIsStale,
      () => this.readJournal(),
    );
  }

  private poll(
    what: keyof RunFollower['polling'],
    everyMs: number,
    isDue: () => boolean,
    step: () => Promise<void>,
  ): void {
    if (this.polling[what]) return;
    const { signal } = this.closed;
    const loop = async (): Promise<void> => {
      this.polling[what] = true;
      while (isDue()) {
        await delay(everyMs, undefined, { signal });
        await this.outlet.room();
        if (isDue()) await step();
      }
      this.polling[what] = false;
    };
    loop().catch((error: unknown) => signal.aborted || this.outlet.fail(error));
  }

  private async readHeartbeats(): Promise<void> {
    const { modelCalls } = this.reader;
    const wanted = new Set([...modelCalls.values()].map(({ call }) => call));
    const heartbeats = await this.source.heartbeats(this.runId, wanted);
    if (this.closed.signal.aborted) return;
    for (const [scheduled, call] of modelCalls) {
      const live = heartbeats.get(call.call);
      if (live) this.write(scheduled, call, stepsToHeartbeat(this.position.text?.[scheduled], live));
    }
  }

  /** Best effort, since it takes a worker. Whatever this misses comes with the run's next command. */
  private async readJournal(): Promise<void> {
    this.journalIsStale = false;
    const { link } = this.source;
    const { signal } = this.closed;
    const status = await link.abortable(signal, () => link.glance(JOURNAL_PATIENCE_MS, this.runId));
    const entries = status?.journal ?? [];
    const first = entries[0]?.seq;
    // After a gap they would overtake entries that are on their way through the history.
    if (signal.aborted || first !== this.reader.seq + 1) return;
    for (const entry of entries) {
      if (this.cameAhead(entry.seq)) continue;
      const happening = this.reader.happeningOf(entry);
      this.position.ahead = [first, entry.seq];
      if (happening) this.outlet.deliver(happening);
    }
  }
}
