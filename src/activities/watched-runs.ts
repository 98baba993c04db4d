import { Context } from '@temporalio/activity';
import { watchedRunIds } from '../host/watchers.js';
import { currentRun } from './current-activity.js';

const LOOK_EVERY_MS = 500;

/** Which runs somebody watches. One look serves all the calls of a worker, and is made only while one has text. */
export class WatchedRuns {
  private runIds = new Set<string>();
  private lookedAt = -Infinity;
  private looking: Promise<void> | undefined;

  async hasCurrentRun(): Promise<boolean> {
    const { runId } = currentRun();
    if (performance.now() - this.lookedAt > LOOK_EVERY_MS) this.looking ??= this.look();
    if (!this.runIds.has(runId)) await this.looking;
    return this.runIds.has(runId);
  }

  /** Without an answer, the last one holds. Text then only comes in larger pieces. */
  private async look(): Promise<void> {
    const { client, info } = Context.current();
    this.runIds = await watchedRunIds(client, info.taskQueue).catch(() => this.runIds);
    this.lookedAt = performance.now();
    this.looking = undefined;
  }
}
