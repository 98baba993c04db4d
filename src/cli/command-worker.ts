import { setTimeout as delay } from 'node:timers/promises';
import type { App } from '../app/load-app.js';
import { connectedWorker } from '../app/start-worker.js';
import { workerOptionsFor } from '../app/worker-options.js';
import type { ServerTarget } from '../connection/connect.js';
import { interruption } from './interrupt.js';
import { installRuntime } from './worker-logs.js';

const GRACE_AFTER_INTERRUPT_MS = 3000;

/** A worker that serves the app for as long as one command lasts. */
export async function startCommandWorker(
  app: App,
  target: ServerTarget,
  taskQueue: string,
): Promise<{ stop(): Promise<void> }> {
  installRuntime();
  const worker = await connectedWorker(await workerOptionsFor(app, { taskQueue }), target);
  const running = worker.run();
  return {
    async stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.race([running, interruption().then(() => delay(GRACE_AFTER_INTERRUPT_MS))]);
    },
  };
}
