import { patched, workflowInfo } from '@temporalio/workflow';
import { PAUSE_AFTER_MS } from '../contracts/limits.js';
import { PAUSE_PATCH } from '../contracts/names.js';
import { checkHistorySize } from './history-room.js';
import type { TaskBudget } from './task-budget.js';

/**
 * Ends a workflow task that has computed for long, before the deadlock detector does. Only the real
 * clock knows what the author's code costs, so the decision is recorded as a patch of that visit,
 * and a replay pauses where it finds one.
 */
export class Pacer {
  pauses = 0;
  private pausing: Promise<void> | undefined;
  private stretch: { activation: object; since: number } | undefined;

  constructor(private readonly budget: TaskBudget) {}

  before(visit: string): Promise<void> | undefined {
    if (this.pausing || !this.mayBeDue() || !patched(PAUSE_PATCH + visit)) return this.pausing;
    checkHistorySize();
    this.pauses++;
    return (this.pausing = this.budget.next().then(() => (this.pausing = this.stretch = undefined)));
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
