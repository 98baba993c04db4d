// What the model calls in flight are expected to use. A call waits while those may take all that is left, so that
// branches together pass a budget by one call at most.
import type { Budget } from '../core/usage.js';
import { FLAG } from '../format/flags.js';
import type { Effects } from './effects.js';

const ITEMS = ['tokens', 'cost'] as const;

export interface Reservation {
  /** Present if it must wait. The amount is set aside by the time that this resolves. */
  readonly turn?: Promise<void>;
  release(): void;
}

interface Claim {
  readonly call: string;
  /** Asked when it is admitted, since calls that have ended by then make it more exact. */
  readonly amount: () => Budget;
  readonly mustWait: () => boolean;
}

export class Reservations {
  private readonly held = new Map<Claim, Budget>();
  private readonly queue: { claim: Claim; admit: () => void }[] = [];
  private turns = 0;

  constructor(
    private readonly decide: Effects['decide'],
    /** What is left beside the shares of running sub-agents, and whether there are any. */
    private readonly free: () => { left: Budget; isShared: boolean },
  ) {}

  get isIdle(): boolean {
    return this.held.size === 0 && this.queue.length === 0;
  }

  /** For a model call, which starts if anything at all is free. */
  reserve(call: string, amount: () => Budget): Reservation {
    return this.add({ call, amount, mustWait: () => (this.held.size > 0 || this.free().isShared) && this.lacks({}) });
  }

  /** For a sub-agent, which needs its whole share. */
  reserveAll(call: string, share: Budget): Reservation {
    const isLimited = ITEMS.some((item) => share[item] !== undefined);
    return this.add({
      call,
      amount: () => share,
      mustWait: () => isLimited && this.held.size > 0 && this.lacks(share),
    });
  }

  private lacks(needed: Budget): boolean {
    const { left } = this.free();
    return ITEMS.some((item) => {
      let free = left[item];
      if (free === undefined) return false;
      for (const amount of this.held.values()) free -= amount[item] ?? 0;
      return free <= 0 || free < (needed[item] ?? 0);
    });
  }

  private add(claim: Claim): Reservation {
    const release = (): void => {
      this.held.delete(claim);
      this.admitWaiting();
    };
    if (this.decide(FLAG.awaitsBudget(claim.call), claim.mustWait()))
      return { release, turn: new Promise((admit) => this.queue.push({ claim, admit })) };
    this.held.set(claim, claim.amount());
    return { release };
  }

  admitWaiting(): void {
    for (let first = this.queue[0]; first; first = this.queue[0]) {
      const { claim, admit } = first;
      if (!this.decide(FLAG.hasBudget(claim.call, ++this.turns), !claim.mustWait())) return;
      this.queue.shift();
      this.held.set(claim, claim.amount());
      admit();
    }
  }
}
