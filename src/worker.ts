// Worker side: serves an app's agents and tools.
import type { Worker } from '@temporalio/worker';
import { loadApp } from './app/load-app.js';
import { connectedWorker } from './app/start-worker.js';
import { workerOptionsFor, type AppWorkerOptions } from './app/worker-options.js';

export type { AppWorkerOptions };

/**
 * A Temporal worker for the app in the folder `app`, which is checked first. The rest goes to Temporal's
 * Worker. With no `connection` it connects by Temporal's own environment variables and profiles.
 */
export async function createWorker({ app, ...options }: { app: string } & AppWorkerOptions): Promise<Worker> {
  return connectedWorker(await workerOptionsFor(await loadApp(app), options));
}
