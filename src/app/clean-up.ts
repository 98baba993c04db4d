import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '@temporalio/common';
import type { WorkerPlugin } from '@temporalio/worker';

/** An exporter or a hook that never answers must not hold up a deploy. */
const PATIENCE_MS = 10_000;

/** Runs the jobs once the worker has stopped. Their errors are logged. */
export function cleanUpPlugin(jobs: readonly (() => unknown)[], logger: Logger): WorkerPlugin {
  async function attempt(job: () => unknown): Promise<void> {
    try {
      await job();
    } catch (error) {
      logger.warn('Cleaning up after the worker failed.', { error });
    }
  }

  return {
    name: 'polder.cleanUp',
    async runWorker(worker, next) {
      try {
        await next(worker);
      } finally {
        const done = new AbortController();
        await Promise.race([Promise.all(jobs.map(attempt)), delay(PATIENCE_MS, undefined, { signal: done.signal })]);
        done.abort();
      }
    },
  };
}
