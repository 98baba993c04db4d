// The worker that a command runs.
import { setTimeout as delay } from 'node:timers/promises';
import type { LogLevel, WorkerOptions } from '@temporalio/worker';
import type { App } from '../app/load-app.js';
import { connectedWorker } from '../app/start-worker.js';
import { workerOptionsFor } from '../app/worker-options.js';
import type { ServerTarget } from '../host/connect.js';
import { printNote } from './output.js';
import { installRuntime } from './worker-logs.js';

const QUIET_STOP_MS = 1500;

export interface CommandWorker {
  /** Resolves when it has stopped, and rejects if it fails. */
  readonly running: Promise<void>;
  /** Takes no more tasks, and waits for the calls in flight until `giveUp` resolves. */
  stop(giveUp?: Promise<unknown>): Promise<void>;
}

/** Checks and bundles the app, which needs no server. */
export function prepareWorker(
  app: App,
  taskQueue: string,
  temporalLogs?: LogLevel,
  bundle?: string,
): Promise<WorkerOptions> {
  installRuntime(temporalLogs);
  return workerOptionsFor(app, { taskQueue, workflowBundle: bundle ? { codePath: bundle } : undefined });
}

export async function startWorker(options: WorkerOptions, target: ServerTarget): Promise<CommandWorker> {
  const worker = await connectedWorker(options, target);
  const running = worker.run();
  const ended = running.catch(() => undefined);
  return {
    running,
    async stop(giveUp) {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      const stopped = Promise.race(giveUp ? [ended, giveUp] : [ended]).then(() => true);
      if (await Promise.race([stopped, delay(QUIET_STOP_MS)])) return;
      if (worker.getStatus().numInFlightActivities > 0) printNote('Waiting for calls in flight. Ctrl-C abandons them.');
      await stopped;
    },
  };
}
