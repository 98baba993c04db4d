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
  /** Asked when it is admitted, since calls that have ended by then make it more exact. */
  readonly amount: () => Budget;
  readonly mustWait: () => boolean;
}

export class Reservations {
  private readonly held = new Map<Claim, Budget>();
  private readonly queue: { claim: Claim; admit: () => void }[] = [];
  private claims = 0;
  private turns = 0;

  constructor(
    private readonly decide: Effects['decide'],
    /** What is left beside the shares of running sub-agents, how many those are, and what one of their calls may use. */
    private readonly free: () => { left: Budget; subAgents: number; perCall: Budget },
  ) {}

  get isIdle(): boolean {
    return this.held.size === 0 && this.queue.length === 0;
  }

  /** For a model call, which starts if anything at all is free. */
  reserve(amount: () => Budget): Reservation {
    return this.add({ amount, mustWait: () => (this.held.size > 0 || this.free().subAgents > 0) && this.lacks({}) });
  }

  /** For a sub-agent, which needs its whole share, beside the call by which each that runs may pass its own. */
  reserveAll(share: () => Budget): Reservation {
    const mustWait = (): boolean => {
      const { subAgents, perCall } = this.free();
      const others = subAgents + this.held.size;
      const needed = share();
      const limited = ITEMS.filter((item) => needed[item] !== undefined);
      for (const item of limited) needed[item] = (needed[item] ?? 0) + others * (perCall[item] ?? needed[item] ?? 0);
      return limited.length > 0 && others > 0 && this.lacks(needed);
    };
    return this.add({ amount: share, mustWait });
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
    if (this.decide(FLAG.awaitsBudget(++this.claims), claim.mustWait()))
      return { release, turn: new Promise((admit) => this.queue.push({ claim, admit })) };
    this.held.set(claim, claim.amount());
    return { release };
  }

  admitWaiting(): void {
    for (let first = this.queue[0]; first; first = this.queue[0]) {
      const { claim, admit } = first;
      if (!this.decide(FLAG.hasBudget(++this.turns), !claim.mustWait())) return;
      this.queue.shift();
      this.held.set(claim, claim.amount());
      admit();
    }
  }
}
