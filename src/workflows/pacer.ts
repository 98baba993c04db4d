// What one workflow task may do: how many calls it starts, and how long it computes.
import { CancellationScope, condition, workflowInfo } from '@temporalio/workflow';
import { FLAG } from '../format/flags.js';
import { MAX_STARTS_AT_ONCE, PAUSE_AFTER_MS } from '../format/limits.js';
import { recordedPatches } from './activator.js';
import { decide } from './decide.js';
import { checkHistorySize } from './history-room.js';
import type { TaskBudget } from './task-budget.js';

/** Ends a workflow task that computes for long, before the deadlock detector does. */
export class Pacer {
  pauses = 0;
  private pausing: Promise<void> | undefined;
  private stretch: { activation: object; since: number } | undefined;
  private burst = { callsEnded: 0, starts: 0 };
  private readonly waiting: (() => void)[] = [];
  /** The run's calls and waits so far, and the nodes that it has entered since the last of them. */
  private place = { calls: 0, nodes: 0 };
  private found: { among: number; prefix: string; nodes?: number } | undefined;

  constructor(private readonly budget: TaskBudget) {
    // The SDK looks at each condition before any code goes on, so the clock also counts what a node does after a call.
    const startClock = (): boolean => {
      this.computedMs();
      return false;
    };
    void CancellationScope.nonCancellable(() => condition(startClock));
  }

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
    this.place.nodes++;
    if (this.pausing) return this.pausing;
    if (this.budget.format < 2) return decide(FLAG.pausesBefore(visit), this.isDue()) ? this.pause() : undefined;
    const nodes = this.isDue() ? this.place.nodes : this.recordedPause();
    return nodes !== undefined && nodes <= this.place.nodes ? this.pauseAt(nodes) : undefined;
  }

  /** Around each call and wait. If an edit has removed pure nodes, a replay comes here before a pause that it owes. */
  afterOwedPause<T>(work: () => Promise<T>): Promise<T> {
    const nodes = this.budget.format < 2 ? undefined : this.recordedPause();
    if (nodes !== undefined) return this.pauseAt(nodes).then(() => this.afterOwedPause(work));
    this.place = { calls: this.place.calls + 1, nodes: 0 };
    return work();
  }

  private get nextPause(): string {
    return FLAG.pausesAfter(this.pauses + 1, this.place.calls);
  }

  /** After how many nodes the history has the next pause, if it has one before the next call. */
  private recordedPause(): number | undefined {
    if (!workflowInfo().unsafe.isReplaying) return undefined;
    const patches = recordedPatches();
    const prefix = this.nextPause;
    if (this.found?.among !== patches.size || this.found.prefix !== prefix) {
      const patch = [...patches].find((id) => id.startsWith(prefix));
      this.found = { among: patches.size, prefix, nodes: patch ? Number(patch.slice(prefix.length)) : undefined };
    }
    return this.found.nodes;
  }

  private pauseAt(nodes: number): Promise<void> {
    decide(`${this.nextPause}${nodes}`, true);
    return this.pause();
  }

  private pause(): Promise<void> {
    checkHistorySize();
    this.pauses++;
    this.pausing = this.budget.next().then(() => {
      this.pausing = undefined;
      this.stretch = undefined;
    });
    return this.pausing;
  }

  private isDue(): boolean {
    return this.computedMs() >= PAUSE_AFTER_MS;
  }

  private computedMs(): number {
    // The SDK makes this object anew for each activation.
    const { unsafe } = workflowInfo();
    if (unsafe.isReplaying) return 0;
    const now = unsafe.now();
    if (this.stretch?.activation !== unsafe) this.stretch = { activation: unsafe, since: now };
    return Math.max(0, now - this.stretch.since);
  }
}
