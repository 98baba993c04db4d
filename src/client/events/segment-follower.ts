// Follows one Temporal run: its history, the heartbeats of its model calls, and what it has not recorded yet.
import { setTimeout as delay } from 'node:timers/promises';
import { Decoder } from '../../record/decoder.js';
import type { ChildRecord, Fact } from '../../record/facts.js';
import { decodingOf } from '../../record/segment.js';
import type { Position } from './cursor.js';
import { Happenings, type OpenModelCall, type Reading } from './happenings.js';
import type { HistorySource } from './history-source.js';
import { RESTART, stepsToHeartbeat, stepsToReply, type TextStep } from './live-text.js';
import type { Happening } from './run-event.js';

/** The wait between two looks at the text is a tenth of the time for which there has been none. */
const TEXT_POLL_MS = { least: 75, most: 500 };
const JOURNAL_POLL_MS = 200;
const BLOCKAGE_POLL_MS = 5_000;

/** Where a follower's findings go. Before each `deliver`, it moves its position to just after that event. */
export interface Outlet {
  readonly follow: boolean;
  readonly reasoning: boolean;
  deliver(happening: Happening): void;
  room(): Promise<void>;
  fail(error: unknown): void;
  /** Resolves when the sub-agent's events have all been delivered. It never rejects. */
  followChild(
    child: { workflowId: string; node: string; forUser: boolean },
    position: Position,
    signal: AbortSignal,
  ): Promise<void>;
}

export type Closing = Extract<Fact, { type: 'ended' }>;

interface Child {
  workflowId: string;
  runId: string;
  followed?: Promise<void>;
}

export class SegmentFollower {
  private readonly decoder: Decoder;
  private readonly happenings = new Happenings(() => this.position.earlier === true);
  private readonly children = new Map<number, Child>();
  /** What was last delivered, by the id of the event that scheduled the call. It is whole each time, so no cursor holds it. */
  private readonly reasonings = new Map<number, string>();
  private readonly closed = new AbortController();
  private readonly runId: string;
  /** The events before the position have been read again, for the calls and sub-agents that they opened. */
  private caughtUp = false;
  private taskQueue = '';
  /** The last workflow task, if the run has not been asked since for what it holds. */
  private unaskedTask: number | undefined;
  private lastNewsAt = performance.now();
  /** What comes of the attempts after a timeout is in no history. */
  private taskIsOverdue = false;
  private readonly polling = { heartbeats: false, journal: false, blockage: false };

  constructor(
    private readonly source: HistorySource,
    private readonly position: Position,
    private readonly outlet: Outlet,
  ) {
    this.decoder = new Decoder(source.link.id, decodingOf(source.link.client));
    this.runId = position.run;
  }

  /** Resolves when the run closes, or, if it is not to be followed, with nothing at the end of its history. */
  async read(): Promise<Closing | undefined> {
    const stop = (): void => this.closed.abort();
    this.source.signal.addEventListener('abort', stop);
    try {
      for await (const events of this.source.pages(this.runId, { waitNewEvent: this.outlet.follow })) {
        for (const event of events) {
          const facts = await this.decoder.read(event);
          if (facts[0]?.type === 'ended') return await this.close(facts[0]);
          await this.outlet.room();
          await this.take(Number(event.eventId), facts);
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

  private async take(id: number, facts: readonly Fact[]): Promise<void> {
    const { position } = this;
    const isNew = id >= position.event && facts[0]?.type !== 'taskPending';
    for (const fact of facts) {
      if (fact.type === 'started') this.taskQueue = fact.start.taskQueue;
      if (fact.type === 'callScheduled') this.lastNewsAt = performance.now();
      if (fact.type === 'taskCompleted') this.unaskedTask = id;
      if (fact.type === 'taskCompleted' || fact.type === 'taskTimedOut')
        this.taskIsOverdue = fact.type === 'taskTimedOut';
      if (fact.type === 'childStarted') this.childStarted(fact.child);
      if (fact.type === 'childEnded') await this.childEnded(fact.child, isNew);
      const reading = this.happenings.read(fact);
      if (!isNew) continue;
      if (id > position.event) Object.assign(position, { event: id, part: undefined });
      if (fact.type === 'reset' && !position.part) this.forgetAbandoned();
      this.deliver(reading);
    }
    if (isNew) Object.assign(position, { event: id + 1, part: undefined });
    this.caughtUp ||= id + 1 >= position.event;
    if (this.caughtUp) this.followChildren();
  }

  private deliver({ settled, happenings }: Reading): void {
    const { position } = this;
    const done = position.part ?? 0;
    if (settled && done === 0) {
      const { scheduled, call, text, reasoning } = settled;
      this.reason(scheduled, call, reasoning);
      this.reasonings.delete(scheduled);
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

  private reason(scheduled: number, { model: _model, ...call }: OpenModelCall, reasoning = ''): void {
    if (!this.outlet.reasoning || (this.reasonings.get(scheduled) ?? '').startsWith(reasoning)) return;
    this.reasonings.set(scheduled, reasoning);
    this.outlet.deliver({ type: 'textDelta', ...call, text: '', reasoning });
  }

  private write(scheduled: number, { model: _model, ...call }: OpenModelCall, steps: TextStep[]): void {
    for (const { event, progress } of steps) {
      this.position.text = { ...this.position.text, [scheduled]: progress };
      this.lastNewsAt = performance.now();
      this.outlet.deliver({ ...event, ...call });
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

  private async close(closing: Closing): Promise<Closing> {
    if (!this.outlet.follow) for (const { followed } of this.children.values()) await followed;
    this.closed.abort();
    for (const [scheduled, call] of this.happenings.modelCalls)
      if (this.hasText(scheduled)) this.write(scheduled, call, [RESTART]);
    return closing;
  }

  private childStarted({ eventId, workflowId, runId }: ChildRecord): void {
    if (runId && this.happenings.childNodes.has(workflowId)) this.children.set(eventId, { workflowId, runId });
  }

  private async childEnded({ eventId }: ChildRecord, isNew: boolean): Promise<void> {
    await this.children.get(eventId)?.followed;
    this.children.delete(eventId);
    if (isNew) delete this.position.children?.[eventId];
  }

  private followChildren(): void {
    for (const [initiated, child] of this.children) {
      if (child.followed) continue;
      const { workflowId, runId } = child;
      const position = this.position.children?.[initiated] ?? { run: runId, event: 1, earlier: this.position.earlier };
      this.position.children = { ...this.position.children, [initiated]: position };
      const { node = '', forUser = false } = this.happenings.childNodes.get(workflowId) ?? {};
      child.followed = this.outlet.followChild({ workflowId, node, forUser }, position, this.closed.signal);
    }
  }

  private startPolling(): void {
    this.poll(
      'heartbeats',
      () => this.textPollMs(),
      () => this.happenings.modelCalls.size > 0,
      () => this.readHeartbeats(),
    );
    this.poll(
      'journal',
      () => JOURNAL_POLL_MS,
      () => this.unaskedTask !== undefined,
      () => this.readJournal(),
    );
    this.poll(
      'blockage',
      () => BLOCKAGE_POLL_MS,
      () => this.mayBeBlocked(),
      () => this.readBlockage(),
    );
  }

  private poll(
    what: keyof SegmentFollower['polling'],
    waitMs: () => number,
    isDue: () => boolean,
    step: () => Promise<void>,
  ): void {
    if (this.polling[what]) return;
    const { signal } = this.closed;
    const loop = async (): Promise<void> => {
      this.polling[what] = true;
      while (isDue()) {
        await delay(waitMs(), undefined, { signal });
        await this.outlet.room();
        if (isDue()) await step();
      }
      this.polling[what] = false;
    };
    loop().catch((error: unknown) => {
      if (!signal.aborted) this.outlet.fail(error);
    });
  }

  private textPollMs(): number {
    const quietMs = performance.now() - this.lastNewsAt;
    return Math.min(Math.max(quietMs / 10, TEXT_POLL_MS.least), TEXT_POLL_MS.most);
  }

  private async readHeartbeats(): Promise<void> {
    const { modelCalls } = this.happenings;
    this.source.showWatcher(this.runId, this.taskQueue);
    const wanted = new Set([...modelCalls.values()].map(({ call }) => call));
    // Less than the wait, or this watcher would get its own last answer.
    const freshMs = Math.max(TEXT_POLL_MS.least, this.textPollMs() / 2);
    const heartbeats = await this.source.heartbeats(this.runId, this.decoder, wanted, freshMs);
    if (this.closed.signal.aborted) return;
    for (const [scheduled, call] of modelCalls) {
      const live = heartbeats.get(call.call);
      if (!live) continue;
      this.reason(scheduled, call, live.reasoning?.replace(/[\ud800-\udbff]$/, ''));
      this.write(scheduled, call, stepsToHeartbeat(this.position.text?.[scheduled], live));
    }
  }

  private mayBeBlocked(): boolean {
    return this.taskIsOverdue && this.happenings.blocked === undefined;
  }

  private async readBlockage(): Promise<void> {
    const reason = await this.source.blockage(this.runId);
    if (this.closed.signal.aborted || !this.mayBeBlocked()) return;
    for (const { happening } of this.happenings.blockedBy(reason).happenings) this.outlet.deliver(happening);
  }

  /** Whatever this misses comes with the run's next command. */
  private async readJournal(): Promise<void> {
    const task = this.unaskedTask ?? 0;
    this.unaskedTask = undefined;
    const { signal } = this.closed;
    const entries = await this.source.unrecorded(this.runId, task);
    const first = entries[0]?.seq;
    // After a gap they would overtake entries that are on their way through the history.
    if (signal.aborted || first !== this.happenings.seq + 1) return;
    for (const entry of entries) {
      if (this.cameAhead(entry.seq)) continue;
      const happening = this.happenings.happeningOf(entry);
      this.position.ahead = [first, entry.seq];
      if (happening) this.outlet.deliver(happening);
    }
  }
}
