// What one workflow task may do: how much it sends, how many calls it starts, and how long it computes.
import { CancellationScope, sleep, workflowInfo } from '@temporalio/workflow';
import { FLAG } from '../format/flags.js';
import { MAX_BYTES_PER_TASK, MAX_STARTS_AT_ONCE, PAUSE_AFTER_MS } from '../format/limits.js';
import { decide } from './decide.js';
import { checkHistorySize } from './history-room.js';

/** The bytes that the current workflow task may still send to the server. */
export class TaskBudget {
  /** Kept free for the results of local tools that are running. They land in whichever task is current then. */
  held = 0;
  private task = { historyLength: 0, bytes: 0 };
  private waking: Promise<void> | undefined;

  private get current(): { bytes: number } {
    const { historyLength } = workflowInfo();
    if (this.task.historyLength !== historyLength) this.task = { historyLength, bytes: 0 };
    return this.task;
  }

  get room(): number {
    return MAX_BYTES_PER_TASK - this.current.bytes - this.held;
  }

  get isWaiting(): boolean {
    return this.waking !== undefined;
  }

  /** Any one command fits an empty task. */
  fits(bytes: number): boolean {
    return this.room >= Math.min(bytes, MAX_BYTES_PER_TASK);
  }

  spend(bytes: number): void {
    this.current.bytes += bytes;
  }

  /** Resolves in a later task. One timer serves all who wait. */
  next(): Promise<void> {
    this.waking ??= CancellationScope.nonCancellable(() => sleep(1)).finally(() => {
      this.waking = undefined;
    });
    return this.waking;
  }
}

/** Ends a workflow task that computes for long, before the deadlock detector does. */
export class Pacer {
  pauses = 0;
  private pausing: Promise<void> | undefined;
  private stretch: { activation: object; since: number } | undefined;
  private burst = { callsEnded: 0, starts: 0 };
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly budget: TaskBudget) {}

  get idle(): boolean {
    return this.waiting.length === 0;
  }

  /** Lets a wide fan-out start in portions. Starts are one burst for as long as no call ends. */
  turn(callsEnded: number): Promise<void> | undefined {
    if (this.burst.callsEnded !== callsEnded) this.burst = { callsEnded, starts: 0 };
    if (this.idle) {
      this.burst.starts++;
      if (this.burst.starts <= MAX_STARTS_AT_ONCE) return undefined;
      this.releaseLater();
    }
    return new Promise((release) => this.waiting.push(release));
  }

  private releaseLater(): void {
    void this.budget.next().then(() => {
      this.burst.starts = 0;
      for (const release of this.waiting.splice(0, MAX_STARTS_AT_ONCE)) release();
      if (!this.idle) this.releaseLater();
    });
  }

  /** Only the real clock knows what the author's nodes cost, so the decision to pause is recorded. */
  before(visit: string): Promise<void> | undefined {
    if (this.pausing || !decide(FLAG.pausesBefore(visit), this.isDue())) return this.pausing;
    checkHistorySize();
    this.pauses++;
    this.pausing = this.budget.next().then(() => {
      this.pausing = undefined;
      this.stretch = undefined;
    });
    return this.pausing;
  }

  private isDue(): boolean {
    // The SDK makes this object anew for each activation.
    const { unsafe } = workflowInfo();
    if (unsafe.isReplaying) return false;
    const now = unsafe.now();
    if (this.stretch?.activation !== unsafe) this.stretch = { activation: unsafe, since: now };
    return now - this.stretch.since >= PAUSE_AFTER_MS;
  }
}
