import type { Logger } from '@temporalio/common';
import {
  NativeConnection,
  Runtime,
  Worker,
  type ReplayWorkerOptions,
  type WorkerOptions,
  type WorkerPlugin,
} from '@temporalio/worker';
import { setTimeout as delay } from 'node:timers/promises';
import { createActivities } from '../activities/activities.js';
import type { ToolDependencies } from '../core/tool.js';
import { chooseTaskQueue, serverTarget, serverUnavailable, type ServerTarget } from '../host/connect.js';
import { connectionsOf } from '../mcp/mcp-server.js';
import { createGateway } from '../models/create-gateway.js';
import type { ModelGateway } from '../models/gateway.js';
import type { Telemetry } from '../telemetry/telemetry.js';
import { workerBundle } from './bundle.js';
import { refuseInvalidApp } from './check-app.js';
import { Fitting } from './fit/fit-recording.js';
import { guardWorkflowThreads } from './guarded-threads.js';
import type { App } from './load-app.js';
import { runSignals } from './run-signals.js';
import {
  combined,
  isTraced,
  refuseSharedActivityNames,
  workerSettings,
  type AppWorkerOptions,
} from './worker-settings.js';
import { ReliefThread } from './relief.js';
import { openFiles } from '../files/open-files.js';
import { withFiles } from '../files/with-files.js';

/** How a worker differs from the one that serves the app as it is, alone. */
export interface StandIns {
  gateway?: ModelGateway;
  tools?: App['tools'];
  /** The task queue serves other workflows too. */
  shared?: boolean;
}

async function telemetryFor(app: App, settings: AppWorkerOptions): Promise<Telemetry | undefined> {
  if (!isTraced(settings)) return undefined;
  const { Telemetry } = await import('../telemetry/telemetry.js');
  return new Telemetry(settings, app.tools, Runtime.instance().logger);
}

/** Temporal's own options, with the bundle in the place of all that went into it. */
async function bundled(app: App, settings: AppWorkerOptions, shared?: boolean): Promise<Partial<WorkerOptions>> {
  const { dependencies, telemetry, hooks, workflowsPath, bundlerOptions, interceptors, ...options } = combined(
    settings,
    runSignals(),
  );
  guardWorkflowThreads();
  return {
    ...options,
    interceptors: { ...interceptors, workflowModules: undefined },
    workflowBundle: await workerBundle(app, settings, shared),
  };
}

/** Checks and bundles an app, and gives the options of a Temporal worker that serves it. */
export async function workerOptionsFor(
  app: App,
  given: AppWorkerOptions,
  standIns: StandIns = {},
): Promise<WorkerOptions> {
  const { logger } = Runtime.instance();
  for (const { node, message } of refuseInvalidApp(app)) logger.warn(`${node}: ${message}`);
  const { config } = app;
  const settings = workerSettings(config, given);
  refuseSharedActivityNames(settings.activities ?? {}, [...app.tools.keys()]);
  const telemetry = await telemetryFor(app, settings);
  const options = await bundled(app, settings, standIns.shared);
  const files = openFiles(config.files, { app: app.dir, dataConverter: settings.dataConverter });
  const gateway = withFiles(standIns.gateway ?? createGateway(config, process.env, logger.warn.bind(logger)), files);
  const ownDependencies = settings.dependencies ? undefined : await config.dependencies?.();
  const relief = new ReliefThread();
  const activities = createActivities({
    gateway: telemetry?.watching(gateway) ?? gateway,
    tools: standIns.tools ?? app.tools,
    supplies: { dependencies: settings.dependencies ?? ownDependencies ?? ({} as ToolDependencies), files },
    promptCacheBytes: config.promptCacheBytes,
    externalStorage: options.dataConverter?.externalStorage !== undefined,
    relief,
    fitter: new Fitting(app),
  });
  const connections = connectionsOf(app.tools.values());
  for (const connection of connections)
    connection.log = (text) => void logger.info(text, { mcpServer: connection.server.name });
  const cleanUps = [
    ...connections.map((connection) => () => connection.close()),
    () => telemetry?.flush(),
    () => (ownDependencies as Partial<AsyncDisposable> | undefined)?.[Symbol.asyncDispose]?.(),
  ];
  return combined(options, {
    taskQueue: chooseTaskQueue(given.taskQueue, config.worker?.taskQueue),
    activities,
    plugins: [relief, cleanUpPlugin(cleanUps, logger)],
    ...(telemetry && { sinks: telemetry.sinks, interceptors: { activity: [telemetry.interceptor] } }),
  });
}

/** The options of a worker that replays the app's histories. It runs no tool, and reports nothing. */
export async function replayOptionsFor(
  app: App,
  given: AppWorkerOptions & ReplayWorkerOptions,
  { shared }: Pick<StandIns, 'shared'> = {},
): Promise<ReplayWorkerOptions> {
  const settings = workerSettings(app.config, given);
  const { workflowBundle, dataConverter, interceptors, sinks, plugins } = await bundled(app, settings, shared);
  const { workflowsPath, bundlerOptions, dependencies, telemetry, hooks, ...options } = given;
  return { ...options, workflowBundle, dataConverter, interceptors, sinks, plugins };
}

/** A worker on the given connection, or else on one of its own, which it closes when it has run. */
export async function connectedWorker(options: WorkerOptions, target?: ServerTarget): Promise<Worker> {
  if (options.connection) return Worker.create(options);
  const server = target ?? serverTarget();
  const connection = await NativeConnection.connect(server.connectionOptions).catch((error: unknown) => {
    throw serverUnavailable(server, error);
  });
  try {
    const runWorker = (worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> =>
      next(worker).finally(() => connection.close());
    const plugins = [...(options.plugins ?? []), { name: 'polder.connection', runWorker }];
    return await Worker.create({ ...options, namespace: options.namespace ?? server.namespace, connection, plugins });
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** An exporter or a hook that never answers must not hold up a deploy. */
const PATIENCE_MS = 10_000;

/** Runs the jobs once the worker has stopped. Their errors are logged. */
function cleanUpPlugin(jobs: readonly (() => unknown)[], logger: Logger): WorkerPlugin {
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
