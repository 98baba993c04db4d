import { Runtime, type WorkerOptions } from '@temporalio/worker';
import { createActivities } from '../activities/activities.js';
import { createGateway } from '../activities/models/create-gateway.js';
import type { ModelGateway } from '../activities/models/gateway.js';
import { defaultTaskQueue } from '../connection/connect.js';
import type { ToolDependencies } from '../contracts/tool.js';
import { bundleApp } from './bundle.js';
import { refuseInvalidApp } from './check-app.js';
import type { App } from './load-app.js';

/** What a worker takes beside Temporal's own options. */
export interface AppWorkerOptions extends Partial<WorkerOptions> {
  /** In place of those that polder.config.ts makes. */
  dependencies?: ToolDependencies;
}

/** What a test puts in the place of the app's own. */
export interface StandIns {
  gateway?: ModelGateway;
  tools?: App['tools'];
}

const DEFAULTS: Partial<WorkerOptions> = {
  // Live text and cancellation both travel on heartbeats.
  maxHeartbeatThrottleInterval: '100ms',
  // How long a run waits for a worker that has died.
  stickyQueueScheduleToStartTimeout: '2s',
  // Calls in flight get this long to end, so that a deploy leaves no `once` tool's outcome unknown.
  shutdownGraceTime: '30s',
};

/** Checks and bundles an app, and gives the options of a Temporal worker that serves it. */
export async function workerOptionsFor(
  app: App,
  given: AppWorkerOptions,
  standIns: StandIns = {},
): Promise<WorkerOptions> {
  for (const { node, message } of refuseInvalidApp(app)) Runtime.instance().logger.warn(`${node}: ${message}`);
  const { config } = app;
  const merged = { ...DEFAULTS, dataConverter: config.dataConverter, ...config.worker, ...given };
  const {
    dependencies,
    workflowsPath,
    bundlerOptions,
    interceptors: { workflowModules, ...interceptors } = {},
    ...options
  } = merged;
  const { payloadConverterPath, failureConverterPath, externalStorage } = options.dataConverter ?? {};
  const bundling = {
    ...bundlerOptions,
    workflowsPath,
    workflowInterceptorModules: workflowModules,
    payloadConverterPath,
    failureConverterPath,
  };
  const workflowBundle = options.workflowBundle ?? (await bundleApp(app, bundling));
  const activities = createActivities({
    gateway: standIns.gateway ?? createGateway(config, process.env),
    tools: standIns.tools ?? app.tools,
    dependencies: dependencies ?? (await config.dependencies?.()) ?? {},
    promptCacheBytes: config.promptCacheBytes,
    externalStorage: externalStorage !== undefined,
  });
  return {
    ...options,
    taskQueue: options.taskQueue ?? defaultTaskQueue(),
    interceptors,
    workflowBundle,
    activities: { ...options.activities, ...activities },
  };
}
