// The bundle that goes with a worker's settings: built now, or built earlier and checked.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { WorkflowBundleOption } from '@temporalio/worker';
import { AgentError, messageOf } from '../core/failure.js';
import { manifestOf, refuseStaleBundle, TRACE_MODULE } from './bundle-manifest.js';
import { bundleApp, type AppBundleOptions } from './bundle.js';
import type { App } from './load-app.js';
import { tryBundle } from './try-bundle.js';
import { isTraced, type AppWorkerOptions } from './worker-settings.js';

export function bundleOptionsOf(settings: AppWorkerOptions): AppBundleOptions {
  const { bundlerOptions, workflowsPath, interceptors, dataConverter, plugins } = settings;
  return {
    ...bundlerOptions,
    workflowsPath: workflowsPath && resolve(workflowsPath),
    workflowInterceptorModules: [
      ...(interceptors?.workflowModules ?? []),
      ...(isTraced(settings) ? [TRACE_MODULE] : []),
    ],
    payloadConverterPath: dataConverter?.payloadConverterPath,
    failureConverterPath: dataConverter?.failureConverterPath,
    plugins,
  };
}

async function codeOf(bundle: WorkflowBundleOption): Promise<string> {
  if ('code' in bundle) return bundle.code;
  return readFile(bundle.codePath, 'utf8').catch((error: unknown) => {
    throw new AgentError(
      'InvalidApp',
      `The workflow bundle cannot be read: ${messageOf(error)}. Build it with "polder bundle".`,
    );
  });
}

/** `shared`: the task queue serves other workflows too. */
export async function workerBundle(
  app: App,
  settings: AppWorkerOptions,
  shared = false,
): Promise<WorkflowBundleOption> {
  const options = bundleOptionsOf(settings);
  const { workflowBundle } = settings;
  if (!workflowBundle) return bundleApp(app, { ...options, shared });
  refuseStaleBundle(tryBundle(await codeOf(workflowBundle), app.dir), manifestOf(app, options));
  return workflowBundle;
}
