// Gives recorded outcomes to the code that waits for them, in their recorded order and with the recorded clock.
import type { Cue } from '../../format/recording.js';

/** What playback needs of the place where the code runs. */
export interface Stage {
  /** Resolves once the promises that could settle have. */
  still(): Promise<void>;
  /** Rejects if the work that asks is cancelled first. */
  untilCancelled<T>(promise: Promise<T>): Promise<T>;
}

interface Waiter {
  readonly cue: Cue | undefined;
  readonly release: () => void;
}

export interface Waiting {
  /** A cancel does not end the wait, as for a write whose outcome the run has to learn. */
  readonly isAwaited?: boolean;
}

const ignore = (): void => undefined;

function inOrder({ cue: one }: Waiter, { cue: other }: Waiter): number {
  return (one?.order ?? Number.MAX_SAFE_INTEGER) - (other?.order ?? Number.MAX_SAFE_INTEGER);
}

export class Playback {
  /** The record has run out, and the code goes on in the present. */
  isOver = false;
  private isStopped = false;
  private moves = 0;
  private readonly waiters = new Set<Waiter>();
  private readonly holds = new Set<Promise<unknown>>();
  /** New calls, oldest first. */
  private readonly fresh: { ended: Promise<unknown>; release: () => void }[] = [];

  constructor(
    private readonly stage: Stage,
    public now: number,
  ) {}

  /** The code has done something, so it may do more. */
  noteMove(): void {
    this.moves++;
  }

  /** Resolves at the cue. Without one, or with one that has no time, it resolves when the record has run out. */
  async wait(cue: Cue | undefined, { isAwaited = false }: Waiting = {}): Promise<void> {
    if (this.isOver) return;
    this.noteMove();
    let release = ignore;
    const released = new Promise<void>((resolve) => (release = resolve));
    const waiter = { cue, release };
    this.waiters.add(waiter);
    try {
      await (isAwaited ? released : this.stage.untilCancelled(released));
    } finally {
      this.waiters.delete(waiter);
      this.noteMove();
    }
  }

  /** Nothing is released until this has settled. */
  hold<T extends Promise<unknown> | undefined>(promise: T): T {
    if (!promise || this.isOver) return promise;
    const held: Promise<unknown> = promise.then(ignore, ignore).then(() => this.holds.delete(held));
    this.holds.add(held);
    return promise;
  }

  /** For a new call. These end in the order in which they began, so that a run goes as its plan did. */
  async inTurn<T>(call: Promise<T>): Promise<T> {
    if (this.isOver) return call;
    this.noteMove();
    await new Promise<void>((release) => this.fresh.push({ ended: call.then(ignore, ignore), release }));
    return call;
  }

  /** Nothing more is released. */
  stop(): void {
    this.isStopped = true;
  }

  private async rest(): Promise<void> {
    // A cancel takes a round for each scope that it passes.
    for (let quiet = 0; quiet < 2;) {
      const { moves } = this;
      await this.stage.still();
      quiet = moves === this.moves && this.holds.size === 0 ? quiet + 1 : 0;
      await Promise.all(this.holds);
    }
  }

  /** Those that one workflow task saw are released together, as they were then. */
  private releaseEarliest(): boolean {
    const timed = [...this.waiters].filter(({ cue }) => cue?.at !== undefined);
    const at = timed.reduce((earliest, { cue }) => Math.min(earliest, cue?.at ?? earliest), Infinity);
    if (timed.length === 0) return false;
    this.now = Math.max(this.now, at);
    for (const { release } of timed.filter(({ cue }) => cue?.at === at).sort(inOrder)) release();
    return true;
  }

  /** Resolves when nothing that the code waits for is in the record. `pause` may make room between two steps. */
  async play(pause: () => Promise<void> | undefined): Promise<void> {
    for (;;) {
      await pause();
      await this.rest();
      if (this.isStopped) return;
      const call = this.fresh.shift();
      await call?.ended;
      if (call) call.release();
      else if (!this.releaseEarliest()) return;
    }
  }

  /** Lets all who still wait go on in the present. */
  end(): void {
    this.isOver = true;
    for (const { release } of [...this.waiters].sort(inOrder)) release();
  }
}
