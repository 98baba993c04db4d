// The slots of a fork's `concurrency`. A call that the ledger holds gives its slot to the next item meanwhile.
import type { GoingBack } from './effects.js';

export interface Absence {
  /** Resolves when the branch has a slot again. */
  end(): Promise<void>;
}

/** The slot that a branch runs in, with those of the forks around it. */
export interface Lane {
  stepAside(): Absence | undefined;
}

export class Lanes implements Lane {
  /** Branches that have stepped aside, and are not back. */
  absent = 0;
  private returning = 0;
  private free = 0;

  constructor(
    private readonly goingBack: GoingBack | undefined,
    private readonly outer: Lane | undefined,
    /** Starts a lane, which takes the next items. */
    private readonly startLane: () => void,
  ) {}

  /** A branch is waiting for a slot, so a lane should end and not take another item. */
  get isSlotWanted(): boolean {
    return this.returning > this.free;
  }

  laneEnded(): void {
    this.free++;
  }

  stepAside(): Absence {
    const outer = this.outer?.stepAside();
    this.absent++;
    if (this.isSlotWanted) this.free++;
    else this.startLane();
    return { end: () => this.comeBack(outer) };
  }

  private async comeBack(outer: Absence | undefined): Promise<void> {
    this.returning++;
    try {
      await outer?.end();
      while (this.goingBack && this.free <= 0) await this.goingBack.until(() => this.free > 0);
    } finally {
      this.returning--;
      this.absent--;
      this.free--;
    }
  }
}
