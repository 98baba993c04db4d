import { patched, workflowInfo } from '@temporalio/workflow';
import { FLAG } from '../format/flags.js';
import { MAX_STARTS_AT_ONCE, PAUSE_AFTER_MS } from '../format/limits.js';
import { checkHistorySize } from './history-room.js';
import type { TaskBudget } from './task-budget.js';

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
    if (this.pausing || !this.mayBeDue() || !patched(FLAG.pausesBefore(visit))) return this.pausing;
    checkHistorySize();
    this.pauses++;
    this.pausing = this.budget.next().then(() => {
      this.pausing = undefined;
      this.stretch = undefined;
    });
    return this.pausing;
  }

  private mayBeDue(): boolean {
    // The SDK makes this object anew for each activation.
    const { unsafe } = workflowInfo();
    if (unsafe.isReplaying) return true;
    const now = unsafe.now();
    if (this.stretch?.activation !== unsafe) this.stretch = { activation: unsafe, since: now };
    return now - this.stretch.since >= PAUSE_AFTER_MS;
  }
}
