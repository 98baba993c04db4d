// How far a long job is: one line that is redrawn on a terminal, and elsewhere a line now and then.
const WIDTH = 24;
const REDRAW_MS = 100;
const LOG_EVERY_MS = 5_000;

export class ProgressBar {
  private readonly isTerminal = process.stderr.isTTY;
  private shownAt = this.isTerminal ? -Infinity : performance.now();

  show(done: number, total: number, note: string): void {
    if (performance.now() - this.shownAt < (this.isTerminal ? REDRAW_MS : LOG_EVERY_MS)) return;
    this.shownAt = performance.now();
    const filled = Math.round((WIDTH * done) / Math.max(1, total));
    const line = `[${'#'.repeat(filled).padEnd(WIDTH, '.')}] ${done}/${total} ${note}`;
    // A line that wraps could not be redrawn.
    process.stderr.write(
      this.isTerminal ? `\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K` : `${line}\n`,
    );
  }

  clear(): void {
    if (this.isTerminal) process.stderr.write('\r\x1b[K');
  }
}
