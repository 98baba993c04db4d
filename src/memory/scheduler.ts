// Cancellation and time for runs in memory. Time passes only when nothing else can happen.
import { AsyncLocalStorage } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { DefaultLogger } from '@temporalio/worker';
import { untilAborted } from '../core/awaitable.js';
import { AgentError } from '../core/failure.js';
import type { Cancellable } from '../interpreter/effects.js';
import { announceMemoryRuns } from '../workflows/sdk-functions.js';

/**
 * A signal that aborts with the one around it. Node 20 never frees one of `AbortSignal.any` that has a listener, and with
 * it a whole run.
 */
class Stop {
  private readonly controller = new AbortController();
  private readonly inner: Stop[] = [];
  readonly signal = this.controller.signal;

  constructor(outer?: Stop) {
    setMaxListeners(Infinity, this.signal);
    if (outer?.signal.aborted) this.abort(outer.signal.reason);
    else outer?.inner.push(this);
  }

  abort(reason: unknown): void {
    // In a loop, since graphs may nest thousands deep.
    const stops: Stop[] = [this];
    for (const { controller, inner } of stops) {
      controller.abort(reason);
      for (const stop of inner.splice(0)) stops.push(stop);
    }
  }
}

interface Scope {
  readonly stop: Stop;
  /** Calls in flight in this scope and in those inside it. */
  readonly calls: Set<Promise<unknown>>;
  /** Sagas and clean-ups likewise. Time goes on while they run. */
  readonly awaited: Set<Promise<unknown>>;
  readonly outer?: Scope;
}

async function untilStill({ calls, awaited }: Scope): Promise<void> {
  do {
    await Promise.allSettled([...calls, ...awaited]);
    await nextTurn();
  } while (calls.size + awaited.size > 0);
}

function withOuter(innermost: Scope): Scope[] {
  return innermost.outer ? [innermost, ...withOuter(innermost.outer)] : [innermost];
}

// One for all runs: every instance that has ever been used slows every promise of the process.
const current = new AsyncLocalStorage<{ owner: MemoryScheduler; scope: Scope }>();

const logger = new DefaultLogger('INFO');
announceMemoryRuns(() => (current.getStore() ? logger : undefined));

export class MemoryScheduler {
  private readonly root: Scope = { stop: new Stop(), calls: new Set(), awaited: new Set() };
  private readonly timers = new Set<{ at: number; fire: () => void }>();
  private advancing = false;
  private time = Date.now();

  /** Whether the code that asks is part of this scheduler's run. */
  get isCurrent(): boolean {
    return current.getStore()?.owner === this;
  }

  private get scope(): Scope {
    const entered = current.getStore();
    return entered?.owner === this ? entered.scope : this.root;
  }

  /** Each reading is later than the last, so that messages have an order in time. */
  now(): number {
    return this.time++;
  }

  /** Aborts when the work that asks is cancelled. */
  get signal(): AbortSignal {
    return this.scope.stop.signal;
  }

  cancellation(): Error | undefined {
    return this.signal.aborted ? (this.signal.reason as Error) : undefined;
  }

  cancellable<T>(work: (cancel: () => void) => Promise<T>): Cancellable<T> {
    const stop = new Stop(this.scope.stop);
    const cancel = (): void => stop.abort(new AgentError('Cancelled', 'The work was cancelled.'));
    const scope: Scope = {
      stop,
      calls: new Set(),
      awaited: new Set(),
      outer: this.scope,
    };
    const abandoned = untilAborted(new Promise<never>(() => undefined), stop.signal).catch(
      async (cancellation: unknown) => {
        await untilStill(scope);
        throw cancellation;
      },
    );
    return { result: Promise.race([current.run({ owner: this, scope }, work, cancel), abandoned]), cancel };
  }

  /** Runs work that a cancel waits for. With `isShielded`, the cancel does not reach it. */
  async awaited<T>(work: () => Promise<T>, isShielded: boolean): Promise<T> {
    const outer = this.scope;
    const stop = isShielded ? new Stop() : outer.stop;
    const running = current.run({ owner: this, scope: { stop, calls: new Set(), awaited: new Set(), outer } }, work);
    for (const { awaited } of withOuter(outer)) awaited.add(running);
    try {
      return await running;
    } finally {
      for (const { awaited } of withOuter(outer)) awaited.delete(running);
    }
  }

  /** Waits for the clean-ups that the current scope has begun. */
  async afterCleanUps(): Promise<void> {
    const { awaited } = this.scope;
    while (awaited.size > 0) await Promise.allSettled(awaited);
  }

  /** Runs a model or a tool. Unless it is `awaited`, a cancel does not wait for it. */
  async call<T>(work: (signal: AbortSignal) => Promise<T>, awaited = false): Promise<T> {
    const { signal } = this;
    const running = awaited ? work(signal) : untilAborted(work(signal), signal);
    const owners = withOuter(this.scope);
    for (const { calls } of owners) calls.add(running);
    try {
      return await running;
    } finally {
      for (const { calls } of owners) calls.delete(running);
      void this.advance();
    }
  }

  async sleep(milliseconds: number): Promise<void> {
    const timer = { at: this.time + milliseconds, fire: (): void => undefined };
    const fired = new Promise<void>((resolve) => {
      timer.fire = resolve;
    });
    this.timers.add(timer);
    void this.advance();
    try {
      await untilAborted(fired, this.signal);
    } finally {
      this.timers.delete(timer);
    }
  }

  private async advance(): Promise<void> {
    if (this.advancing) return;
    this.advancing = true;
    for (;;) {
      // The second turn lets a cancelled scope end before time moves.
      await nextTurn();
      await nextTurn();
      if (this.root.calls.size > 0 || this.timers.size === 0) break;
      const first = [...this.timers].reduce((earliest, timer) => (timer.at < earliest.at ? timer : earliest));
      this.timers.delete(first);
      this.time = Math.max(this.time, first.at);
      first.fire();
    }
    this.advancing = false;
  }
}
