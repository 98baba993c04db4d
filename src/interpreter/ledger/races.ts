// A `firstSuccess` that a run goes back over must not let a branch that had lost try again, if a write rests on that.
// Otherwise a late event, or a bank that is up again, could make the same payment with another tool.
import { branchesAround, branchIndex, forkOfBranch } from '../../format/ids.js';
import type { Book } from './book.js';

/** A `firstSuccess` whose branches are running. */
export interface OpenRace {
  /** A branch starts only when those before it have failed. */
  takesTurns: boolean;
  /** False for a branch that has failed, or that a deploy has taken away. */
  canWin(branch: string): boolean;
}

export class Races {
  /** By the fork's visit. */
  readonly open: Map<string, OpenRace> = new Map();

  constructor(private readonly book: Book) {}

  /** The visit of the only branch that may win this race, if there is one. */
  boundWinner(fork: string): string | undefined {
    const winner = this.book.winners.get(fork);
    return winner !== undefined && this.open.get(fork)?.canWin(winner) ? winner : undefined;
  }

  /** Whether, before the run went back, another branch had won, or had taken over from this one and written. */
  private hasLost(branch: string): boolean {
    const fork = forkOfBranch(branch);
    const race = this.open.get(fork);
    if (!race) return false;
    const winner = this.boundWinner(fork);
    if (winner !== undefined) return winner !== branch;
    const writer = race.takesTurns ? this.book.lastWritersIn(fork).get(fork) : undefined;
    return writer !== undefined && race.canWin(writer) && branchIndex(writer) > branchIndex(branch);
  }

  /** The innermost branch around this visit that has lost. */
  lostBranchAround(visit: string): string | undefined {
    return this.open.size === 0 ? undefined : branchesAround(visit).findLast((branch) => this.hasLost(branch));
  }
}
