const ROOM = 500;

/** Hands what several producers push to one loop. Leaving the loop ends it at once, even during a wait. */
export class EventQueue<T> implements AsyncIterableIterator<T> {
  private readonly stopping = new AbortController();
  private readonly items: T[] = [];
  private ending: { error: unknown } | 'done' | undefined;
  private readonly wakers: (() => void)[] = [];

  /** Aborts when nothing more will be taken in. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  push(item: T): void {
    if (this.ending) return;
    this.items.push(item);
    this.wake();
  }

  /** Lets a producer wait for a slow consumer. */
  async room(): Promise<void> {
    while (this.items.length >= ROOM && !this.ending) await this.change();
  }

  /** What was pushed before is still delivered. */
  end(failure?: { error: unknown }): void {
    this.ending ??= failure ?? 'done';
    this.stopping.abort();
    this.wake();
  }

  async next(): Promise<IteratorResult<T, undefined>> {
    while (this.items.length === 0 && !this.ending) await this.change();
    if (this.items.length > 0) {
      this.wake();
      return { done: false, value: this.items.shift() as T };
    }
    const { ending } = this;
    this.ending = 'done';
    if (typeof ending === 'object') throw ending.error;
    return { done: true, value: undefined };
  }

  return(): Promise<IteratorResult<T, undefined>> {
    this.items.length = 0;
    this.ending = 'done';
    this.end();
    return this.next();
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  private change(): Promise<void> {
    return new Promise((resolve) => this.wakers.push(resolve));
  }

  private wake(): void {
    for (const waker of this.wakers.splice(0)) waker();
  }
}
