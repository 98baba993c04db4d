import { upsertMemo } from '@temporalio/workflow';
import { countWithin, jsonBytes } from '../core/json.js';
import type { RunUsage } from '../core/usage.js';
import type { JournalEntry, JournalEvent } from '../format/journal.js';
import { MAX_JOURNAL_BATCH_BYTES, MAX_JOURNAL_BYTES, MAX_JOURNAL_NODES, MAX_LISTED_WAITS } from '../format/limits.js';
import { FORMAT, MEMO_KEY } from '../format/names.js';
import type { RunMemo, Wait } from '../format/workflow.js';
import { historyIsFull } from './history-room.js';
import { FLAG } from '../format/flags.js';
import { isFitForListing, forListing } from '../format/listed-memo.js';
import { decide } from './decide.js';
import type { TaskBudget } from './task-budget.js';

const ENTRY_OVERHEAD_BYTES = 50;

/** Holds entries until a command can take them into the history. */
export class Journal {
  readonly waits: Set<Wait> = new Set();
  /** Called whenever a command takes the entries, which is whenever the run has something new to show. */
  onRecord = (): void => undefined;
  /** What a listing shows of the run beside its waits. */
  listed = (): Pick<RunMemo, 'labels' | 'requests' | 'place'> => ({});
  /** Set while there are more entries than the current workflow task can take. */
  draining: Promise<void> | undefined;
  private readonly held: { entry: JournalEntry; bytes: number }[] = [];
  private nodes = 0;
  private eventBytes = 0;
  private memoIsDue = false;
  private memos = 0;
  private replacesMemos = false;

  constructor(
    public seq: number,
    private readonly budget: TaskBudget,
  ) {}

  get unrecorded(): JournalEntry[] {
    return this.held.slice(0, this.countWithin(MAX_JOURNAL_BATCH_BYTES)).map(({ entry }) => entry);
  }

  add(event: JournalEvent): void {
    // In format 1 the journal's size decides commands, and release 1 wrote no such entry.
    if (event.type === 'won' && this.budget.format < 2) return;
    if (event.type === 'node') {
      this.nodes++;
      if (this.nodes <= MAX_JOURNAL_NODES) this.hold(event);
      return;
    }
    this.eventBytes += this.hold(event);
    // A command here makes it unsafe to add an `emit`, so later formats leave the entries to the next command.
    if (this.budget.format < 2 && this.eventBytes > MAX_JOURNAL_BYTES && !this.draining) this.writeMemo();
  }

  /** A segment's last memo has no later task for what does not fit it. */
  makeRoomForEnd(): void {
    if (this.budget.format >= 2 && !this.draining && this.budget.recorded(this.eventBytes > MAX_JOURNAL_BYTES))
      this.writeMemo();
  }

  private hold(event: JournalEvent): number {
    const bytes = jsonBytes(event) + ENTRY_OVERHEAD_BYTES;
    this.held.push({ entry: { seq: ++this.seq, ...event }, bytes });
    return bytes;
  }

  /** An entry that is larger than a batch is a batch of its own. */
  private countWithin(room: number): number {
    return countWithin(this.held, room, ({ bytes }) => Math.min(bytes, MAX_JOURNAL_BATCH_BYTES));
  }

  /** The oldest entries that fit `room` and the task. The rest follow on memos. */
  take(room: number = MAX_JOURNAL_BATCH_BYTES): JournalEntry[] | undefined {
    if (this.nodes > MAX_JOURNAL_NODES) this.hold({ type: 'skipped', nodes: this.nodes - MAX_JOURNAL_NODES });
    this.nodes = 0;
    this.eventBytes = 0;
    this.onRecord();
    const taken = this.held.splice(0, this.countWithin(Math.min(room, MAX_JOURNAL_BATCH_BYTES, this.budget.room)));
    for (const { bytes } of taken) this.budget.spend(bytes);
    if (!this.draining) {
      if (this.budget.recorded(this.held.length > 0)) this.draining = this.drain();
      // Only a replay of edited code has any left, and its history holds what was really said.
      else this.held.length = 0;
    }
    return taken.length > 0 ? taken.map(({ entry }) => entry) : undefined;
  }

  private async drain(): Promise<void> {
    const isBehind = (): boolean => (this.held.length > 0 || this.memoIsDue) && !historyIsFull();
    do {
      await this.budget.next();
      while (this.budget.recorded(isBehind() && this.budget.fits(MAX_JOURNAL_BATCH_BYTES))) this.writeMemo();
    } while (this.budget.recorded(isBehind()));
    this.draining = undefined;
  }

  /** A command. Write it whether or not there are entries, so that adding an `emit` is a safe edit. */
  writeMemo(usage?: RunUsage): void {
    this.memoIsDue = false;
    const waiting = usage ? [] : this.listedWaits();
    const about = { format: FORMAT, waiting: waiting.length > 0 ? waiting : undefined, usage, ...this.listed() };
    this.budget.spend(jsonBytes(about) + ENTRY_OVERHEAD_BYTES);
    const memo: RunMemo = { ...about, journal: this.take() };
    upsertMemo({ [MEMO_KEY]: memo });
    this.replacesMemos ||= decide(FLAG.replacesMemos(++this.memos), !isFitForListing(memo));
    if (this.replacesMemos) this.replace(forListing(memo));
  }

  /** The history keeps both. */
  private replace(memo: RunMemo): void {
    this.budget.spend(jsonBytes(memo) + ENTRY_OVERHEAD_BYTES);
    upsertMemo({ [MEMO_KEY]: memo });
  }

  private listedWaits(): Wait[] {
    const listed: Wait[] = [];
    for (const wait of this.waits) {
      if (listed.length === MAX_LISTED_WAITS) break;
      listed.push(wait);
    }
    return listed;
  }

  /** Shows a wait in the memo, where a listing of runs can see it. */
  async during<T>(wait: Wait, waiting: () => Promise<T>): Promise<T> {
    this.waits.add(wait);
    this.showWaits();
    try {
      return await waiting();
    } finally {
      this.waits.delete(wait);
      this.showWaits();
    }
  }

  private lacksRoomForWaits(): boolean {
    // One record of that is enough until the memo is written.
    return (this.budget.format >= 2 && this.memoIsDue) || this.budget.recorded(this.budget.room <= 0);
  }

  /** Thousands of waits may begin or end in one task. Those that it has no room for share one memo in the next. */
  private showWaits(): void {
    if (!this.lacksRoomForWaits()) return this.writeMemo();
    this.memoIsDue = true;
    this.draining ??= this.drain();
  }
}
