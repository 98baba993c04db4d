// Worker side: serves an app's agents and tools.
import type { Worker, WorkerPlugin } from '@temporalio/worker';
import { bundleApp, bundleOptionsOf } from './app/bundle.js';
import { refuseInvalidApp } from './app/check-app.js';
import { loadApp } from './app/load-app.js';
import { connectedWorker, replayOptionsFor, workerOptionsFor } from './app/worker-options.js';
import { workerSettings, type AppSettings, type AppWorkerOptions } from './app/worker-settings.js';

export type { AppSettings, AppWorkerOptions };

/**
 * A Temporal worker for the app in the folder `app`, which is checked first. The rest goes to Temporal's
 * Worker. With no `connection` it connects by Temporal's own environment variables and profiles.
 */
export async function createWorker({ app, ...options }: { app: string } & AppWorkerOptions): Promise<Worker> {
  return connectedWorker(await workerOptionsFor(await loadApp(app), options));
}

/** Adds the agents and tools of the app in the folder `app` to a worker of your own, or to a replay worker. */
export function agentsPlugin({ app: folder, ...settings }: { app: string } & AppSettings): WorkerPlugin {
  return {
    name: 'polder',
    async configureWorker(host) {
      const app = await loadApp(folder);
      // Temporal has its list of plugins already, and would not ask these.
      for (const plugin of app.config.worker?.plugins ?? []) host = (await plugin.configureWorker?.(host)) ?? host;
      return workerOptionsFor(app, { ...host, ...settings }, { shared: true });
    },
    async configureReplayWorker(host) {
      return replayOptionsFor(await loadApp(folder), { ...host, ...settings }, { shared: true });
    },
  };
}

/** Checks an app and builds its `workflowBundle` ahead of time. Give it the options that its worker will have. */
export async function bundleAgents({
  app: folder,
  ...options
}: { app: string } & AppWorkerOptions): Promise<{ code: string }> {
  const app = await loadApp(folder);
  refuseInvalidApp(app);
  return bundleApp(app, bundleOptionsOf(workerSettings(app.config, options)));
}
