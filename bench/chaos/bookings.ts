// The runs that are cancelled, fail and are resumed, and the operator who sees each to its end.
import { setTimeout as delay } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { RunFailedError, type AgentClient, type LedgerEntry, type Run, type Settlement } from '../../src/client.js';
import { problemsOfBooking, type OutsideEntry } from './verdict.js';

/** `moved` and `reworded` complete, and go back to their start. The model then looks first, or uses other words. */
export const FATES = ['cancelled', 'failing', 'moved', 'reworded'] as const;
export type Fate = (typeof FATES)[number];

export interface Desk {
  agents: AgentClient;
  outside(order: number): OutsideEntry[];
  /** Lets the order's failing step succeed. */
  repair(order: number): void;
  /** Tells the provider how to answer from now on. */
  secondTime(order: number, fate: Fate): void;
  over: AbortSignal;
  counts: { cancels: number; resumes: number; settled: number };
}

const POLL_MS = 1_000;
const MAX_RESUMES = 8;

function isWaiting(memo: Record<string, unknown> | undefined): boolean {
  return Boolean((memo?.polder as { waiting?: unknown } | undefined)?.waiting);
}

class Booking {
  readonly problems: string[] = [];
  private readonly run: Run<unknown>;

  constructor(
    private readonly desk: Desk,
    private readonly order: number,
  ) {
    this.run = desk.agents.get(`order-${order}`);
  }

  /** As a person's client would across an outage. Undefined means "not yet". */
  private async persist<T>(step: () => Promise<T | undefined>): Promise<T> {
    let reason = 'it is stuck';
    for (; !this.desk.over.aborted; await delay(POLL_MS)) {
      try {
        const value = await step();
        if (value !== undefined) return value;
      } catch (error) {
        reason = `it is stuck after ${(error as Error).message}`;
      }
    }
    throw new Error(reason);
  }

  private truthOf({ id }: LedgerEntry): Settlement {
    const happened = this.desk.outside(this.order).some(({ idempotencyKey }) => idempotencyKey === id);
    return happened ? { happened, result: id } : { happened };
  }

  /** Whether it completed. A saga that asks about a call in doubt is told what the outside ledger says. */
  private async ending(): Promise<boolean> {
    const completed = await this.persist(async () => {
      const { status, memo } = await this.run.handle.describe();
      if (!['RUNNING', 'CONTINUED_AS_NEW'].includes(status.name)) return status.name === 'COMPLETED';
      if (!isWaiting(memo)) return undefined;
      for (const entry of (await this.run.ledger()).filter(({ inDoubt }) => inDoubt)) {
        await this.run.settle(entry.id, this.truthOf(entry));
        this.desk.counts.settled++;
      }
      return undefined;
    });
    const ledger = await this.persist(() => this.run.ledger());
    this.problems.push(...problemsOfBooking(completed, this.desk.outside(this.order), ledger));
    return completed;
  }

  private async resume(from?: string): Promise<void> {
    const { runId } = await this.persist(() => this.run.handle.describe());
    await this.persist(async () => {
      // A resume whose answer was lost may have gone through.
      if ((await this.run.handle.describe()).runId === runId) await this.run.resume({ from });
      return true;
    });
    this.desk.counts.resumes++;
  }

  async play(fate: Fate, alwaysContinueAsNew: boolean): Promise<void> {
    const { desk, order, run } = this;
    const args = [{ order, fails: fate === 'failing' }, { alwaysContinueAsNew }];
    const options = { workflowId: run.id, taskQueue: desk.agents.taskQueue, args };
    await this.persist(() =>
      desk.agents.client.workflow
        .start('booking', { ...options, workflowIdReusePolicy: 'REJECT_DUPLICATE' })
        .catch((error: unknown) => {
          if (error instanceof WorkflowExecutionAlreadyStartedError) return true;
          throw error;
        }),
    );
    if (fate === 'cancelled') {
      // After the hold for one run, and in the charge for the next.
      const calls = 1 + (Math.floor(order / (FATES.length + 1)) % 2);
      const isOpen = async () => (await run.handle.describe()).status.name === 'RUNNING';
      // A kill can cut the charge off before it is made. Then it never comes, and the saga asks about it.
      const mayYetCall = async () => {
        const { status, memo } = await run.handle.describe();
        return status.name === 'RUNNING' && !isWaiting(memo);
      };
      for (let looks = 1; desk.outside(order).length < calls && !desk.over.aborted; looks++) {
        if (looks % 50 === 0 && !(await mayYetCall().catch(() => true))) break;
        await delay(100);
      }
      await this.persist(async () => !(await isOpen()) || run.cancel().then(() => true));
      desk.counts.cancels++;
    }

    let completed = await this.ending();
    desk.repair(order);
    desk.secondTime(order, fate);
    if (fate === 'moved' || fate === 'reworded') {
      await this.resume('hold');
      completed = await this.ending();
    }
    for (let resumes = 0; !completed && resumes < MAX_RESUMES; resumes++) {
      await this.resume();
      completed = await this.ending();
    }
    if (!completed)
      await run.result().catch((error: RunFailedError) => this.problems.push(`it does not complete: ${error.message}`));
  }
}

export async function playBooking(
  desk: Desk,
  order: number,
  fate: Fate,
  alwaysContinueAsNew: boolean,
): Promise<string[]> {
  const booking = new Booking(desk, order);
  await booking.play(fate, alwaysContinueAsNew).catch((error: Error) => booking.problems.push(error.message));
  return booking.problems.map((problem) => `Order ${order} (${fate}): ${problem}.`);
}
