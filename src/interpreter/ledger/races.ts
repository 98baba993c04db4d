// A `firstSuccess` that a run goes back over must end as it did, if a write rests on that. Otherwise a late event could
// let another branch win, and make the same payment with another tool.
import { visitsAround } from '../../format/ids.js';
import type { GoingBack } from '../effects.js';
import type { Lane } from '../lanes.js';
import type { Book } from './book.js';

/** A `firstSuccess` whose branches are running. */
export interface OpenRace {
  /** False for a branch that has failed, or that a deploy has taken away. */
  canWin(branch: string): boolean;
  /** Runs work that is cancelled when the race ends. */
  inScope<T>(work: () => Promise<T>): Promise<T>;
}

export class Races {
  /** By the fork's visit. */
  readonly open: Map<string, OpenRace> = new Map();

  constructor(
    private readonly book: Book,
    private readonly goingBack: GoingBack | undefined,
  ) {}

  /** The visit of the only branch that may win this race, if there is one. */
  boundWinner(fork: string): string | undefined {
    const winner = this.book.winners.get(fork);
    return winner !== undefined && this.open.get(fork)?.canWin(winner) ? winner : undefined;
  }

  /** The race in which this visit's branch has lost before. */
  lostBy(visit: string): OpenRace | undefined {
    if (this.book.winners.size === 0) return undefined;
    const around = visitsAround(visit);
    const lost = around.slice(0, -1).find((fork, level) => {
      const winner = this.boundWinner(fork);
      return winner !== undefined && winner !== around[level + 1];
    });
    return this.open.get(lost ?? '');
  }

  /** Waits until the race has ended. The lane is given up meanwhile, since the winner may not have started yet. */
  sitOut(race: OpenRace, lane: Lane | undefined): Promise<void> {
    const wait = async (): Promise<void> => {
      const absence = lane?.stepAside();
      try {
        await this.goingBack?.until(() => false);
      } finally {
        await absence?.end();
      }
    };
    // Only the cancel that ends the race ends the wait.
    return race.inScope(wait).catch(() => undefined);
  }
}
