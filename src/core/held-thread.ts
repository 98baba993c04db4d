// Synchronous code, such as `execSync` in a tool, holds a worker's one thread. After it, every timer is overdue,
// and fires before the replies that came in time have been read.
import { LONGEST_TIMER_MS } from './duration.js';

const LOOK_EVERY_MS = 200;
/** A thread that has not come round for this long was held. */
const HELD_MS = 1_000;
/** Time to take in what arrived meanwhile. */
const CATCH_UP_MS = 250;

let onRelease: ((heldForMs: number) => void) | undefined;
let freeAt = 0;
let releasedAt = -Infinity;
let totalMs = 0;

/** Until this is called, as in a run in memory, the thread counts as never held. A process has one listener. */
export function watchThread(listener: (heldForMs: number) => void): void {
  if (onRelease) return;
  onRelease = listener;
  freeAt = performance.now();
  setInterval(() => {
    heldMs();
    freeAt = performance.now();
  }, LOOK_EVERY_MS).unref();
}

/** For how long the thread has been held in all. Asking also ends a hold that no timer has noticed yet. */
export function heldMs(): number {
  const gap = performance.now() - freeAt;
  if (!onRelease || gap < HELD_MS) return totalMs;
  totalMs += gap;
  freeAt += gap;
  releasedAt = freeAt;
  onRelease(gap);
  return totalMs;
}

export function sinceHoldMs(): number {
  heldMs();
  return performance.now() - releasedAt;
}

export function isCatchingUp(): boolean {
  return sinceHoldMs() < CATCH_UP_MS;
}

/** A timeout that makes up, once, for the time that the thread was held. So the holder's own is doubled at most. */
export class FairTimeout {
  private readonly timer: ReturnType<typeof setTimeout>;
  private reprieve: ReturnType<typeof setTimeout> | undefined;
  private heldBefore = heldMs();

  constructor(ms: number, onTimeout: () => void) {
    const limit = Math.min(ms, LONGEST_TIMER_MS);
    this.timer = setTimeout(() => {
      const lost = heldMs() - this.heldBefore;
      if (lost === 0) onTimeout();
      else this.reprieve = setTimeout(onTimeout, Math.min(lost, limit));
    }, limit);
  }

  restart(): void {
    clearTimeout(this.reprieve);
    this.heldBefore = heldMs();
    this.timer.refresh();
  }

  clear(): void {
    clearTimeout(this.timer);
    clearTimeout(this.reprieve);
  }
}
