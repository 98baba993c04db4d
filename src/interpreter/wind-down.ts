// A map continues as new only when no item is in flight. One item that waits for days must not stop the rest for that.
import type { Patience } from './effects.js';

export class WindDown {
  private readonly inFlight = new Set<number>();
  /** The items that outlasted the last wait, and are still in flight. */
  private stragglers = new Set<number>();
  private outwaiting: Promise<boolean> | undefined;

  constructor(private readonly patience: Patience | undefined) {}

  started(item: number): void {
    this.inFlight.add(item);
  }

  ended(item: number): void {
    this.inFlight.delete(item);
    this.stragglers.delete(item);
  }

  /** Whether the map goes on for now, though its history is due to end. */
  get isPutOff(): boolean {
    return this.stragglers.size > 0 && this.patience?.hasRoom() === true;
  }

  /** For a lane that is about to stop. It goes on if this gives a promise of false. */
  outwait(): Promise<boolean> | undefined {
    if (this.inFlight.size === 0 || !this.patience?.hasRoom()) return undefined;
    this.outwaiting ??= this.patience
      .outwait(() => this.inFlight.size === 0)
      .then((haveEnded) => {
        this.outwaiting = undefined;
        this.stragglers = new Set(this.inFlight);
        return haveEnded;
      });
    return this.outwaiting;
  }
}
