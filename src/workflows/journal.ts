import { upsertMemo } from '@temporalio/workflow';
import type { JournalEntry, JournalEvent } from '../contracts/journal.js';
import { jsonBytes } from '../contracts/json.js';
import { MAX_JOURNAL_BYTES, MAX_JOURNAL_NODES } from '../contracts/limits.js';
import { FORMAT, MEMO_KEY } from '../contracts/names.js';
import type { RunUsage } from '../contracts/usage.js';
import type { RunMemo } from '../contracts/workflow.js';

export type Wait = NonNullable<RunMemo['waiting']>[number];

const MAX_LISTED_WAITS = 20;

/** Holds entries until a command can take them into the history. */
export class Journal {
  readonly waits: Set<Wait> = new Set();
  /** Called whenever a command takes the entries, which is whenever the run has something new to show. */
  onRecord = (): void => undefined;
  private entries: JournalEntry[] = [];
  private nodes = 0;
  private bytes = 0;

  constructor(public seq: number) {}

  get unrecorded(): JournalEntry[] {
    return this.entries;
  }

  add(event: JournalEvent): void {
    if (event.type !== 'node') this.bytes += jsonBytes(event);
    else if (++this.nodes > MAX_JOURNAL_NODES) return;
    this.entries.push({ seq: ++this.seq, ...event });
    if (this.bytes > MAX_JOURNAL_BYTES) this.writeMemo();
  }

  take(): JournalEntry[] | undefined {
    if (this.nodes > MAX_JOURNAL_NODES)
      this.entries.push({ seq: ++this.seq, type: 'skipped', nodes: this.nodes - MAX_JOURNAL_NODES });
    this.onRecord();
    const taken = this.entries;
    this.entries = [];
    this.nodes = this.bytes = 0;
    return taken.length > 0 ? taken : undefined;
  }

  /** A command. Write it whether or not there are entries, so that adding an `emit` is a safe edit. */
  writeMemo(usage?: RunUsage): void {
    const waiting = this.waits.size > 0 && !usage ? [...this.waits].slice(0, MAX_LISTED_WAITS) : undefined;
    const memo: RunMemo = { format: FORMAT, waiting, journal: this.take(), usage };
    upsertMemo({ [MEMO_KEY]: memo });
  }

  /** Shows a wait in the memo, where a listing of runs can see it. */
  async during<T>(wait: Wait, waiting: () => Promise<T>): Promise<T> {
    this.waits.add(wait);
    this.writeMemo();
    try {
      return await waiting();
    } finally {
      this.waits.delete(wait);
      this.writeMemo();
    }
  }
}
