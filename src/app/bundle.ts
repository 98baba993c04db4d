// The workflow bundle: the app's workflow code, with each tool file replaced by its declarations.
import { bundleWorkflowCode, DefaultLogger, type BundleOptions, type WorkflowBundleOption } from '@temporalio/worker';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { AgentError, messageOf } from '../core/failure.js';
import { ownModule, packageRoot } from '../host/own-files.js';
import { BundleCache } from './bundle-cache.js';
import { BundleProblems } from './bundle-problems.js';
import { heartbeatTimeoutOf } from './heartbeat-timeout.js';
import type { App } from './load-app.js';
import { withAppSource, type Compilation, type Compiler, type WebpackConfiguration } from './source/webpack-source.js';
import { stubSource } from './tool-exports.js';
import { manifestOf, refuseStaleBundle, TRACE_MODULE, tryBundle } from './try-bundle.js';
import { isTraced, type AppWorkerOptions } from './worker-settings.js';
import { zodEntriesPlugin } from './zod-entries.js';

/** Temporal's bundling options. `workflowsPath` names other workflows to put beside the agents. */
export interface AppBundleOptions extends Partial<BundleOptions> {
  /** The task queue serves other workflows too, as it does with a `workflowsPath`. */
  shared?: boolean;
}

const ENTRY = ownModule('workflows/bundle-entry');
const HEARTBEAT_TIMEOUT = ownModule('workflows/heartbeat-timeout');

function entrySource(app: App, options: AppBundleOptions): string {
  const load = (file: string): string => `require(${JSON.stringify(file)})`;
  const noWorkflows = options.shared ? '{}' : 'undefined';
  const host = options.workflowsPath ? load(options.workflowsPath) : noWorkflows;
  const manifest = JSON.stringify(manifestOf(app, options));
  const globals = `${load(ownModule('workflows/sandbox-globals'))}.addSandboxGlobals();`;
  return `${globals}\nmodule.exports = ${load(ownModule('workflows/exported-workflows'))}.exportedWorkflows(${manifest}, () => ${load(app.agentsFile)}, ${host});`;
}

function appPlugin(
  sources: ReadonlyMap<string, string>,
  onDone: (compilation: Compilation) => void,
): (compiler: Compiler) => void {
  return (compiler) => {
    compiler.hooks.compilation.tap('polder', (compilation) => {
      const { readResource } = compiler.webpack.NormalModule.getCompilationHooks(compilation);
      // Before the app's files are read, since a tool file's stub takes its place.
      readResource.for(undefined).tap({ name: 'polder', stage: -2 }, ({ resourcePath }) => sources.get(resourcePath));
    });
    compiler.hooks.done.tap('polder', ({ compilation }) => onDone(compilation));
  };
}

function withApp(
  config: WebpackConfiguration,
  plugin: (compiler: Compiler) => void,
  problems: BundleProblems,
): WebpackConfiguration {
  const { resolve = {}, module = {}, plugins = [] } = config;
  return {
    ...config,
    resolve: {
      ...resolve,
      // One copy of each, whatever the app has installed.
      alias: {
        ...resolve.alias,
        polder$: ownModule('index'),
        '@temporalio/workflow$': createRequire(import.meta.url).resolve('@temporalio/workflow'),
      },
      modules: [...(resolve.modules ?? []), join(packageRoot, 'node_modules'), dirname(packageRoot)],
    },
    module: { ...module, rules: [...(module.rules ?? []), { include: ENTRY, type: 'javascript/auto' }] },
    externals: [
      ({ request = '', contextInfo }: { request?: string; contextInfo?: { issuer: string } }) =>
        Promise.resolve(problems.noteImport(request, contextInfo?.issuer ?? '') ? 'var {}' : undefined),
      ...[config.externals ?? []].flat(),
    ] as WebpackConfiguration['externals'],
    plugins: [...plugins, plugin, zodEntriesPlugin],
  };
}

/** Temporal's bundler copies all of `fs`, and Node 24 warns of the deprecated members. */
async function bundleQuietly(options: BundleOptions): Promise<{ code: string }> {
  if (process.noDeprecation) return bundleWorkflowCode(options);
  process.noDeprecation = true;
  try {
    return await bundleWorkflowCode(options);
  } finally {
    process.noDeprecation = false;
  }
}

export async function bundleApp(app: App, options: AppBundleOptions = {}): Promise<{ code: string }> {
  const sources = new Map(
    [...app.toolModules].map(([file, exports]) => [file, stubSource(exports, ownModule('graph/tool'))]),
  );
  sources.set(ENTRY, entrySource(app, options));
  const timeoutMs = heartbeatTimeoutOf(app.config);
  if (timeoutMs !== undefined)
    sources.set(
      HEARTBEAT_TIMEOUT,
      `export const HEARTBEAT_TIMEOUT_MS = ${timeoutMs}, ONCE_HEARTBEAT_TIMEOUT_MS = ${timeoutMs};`,
    );
  // What a hook or a plugin does to a bundle cannot be known.
  const cacheable = !options.webpackConfigHook && !options.plugins?.length;
  const cache = cacheable
    ? new BundleCache([[...sources], app.tsconfig, { ...options, logger: undefined }])
    : undefined;
  const cached = cache?.read();
  if (cached !== undefined) return { code: cached };

  const problems = new BundleProblems(app, options.ignoreModules ?? []);
  const inputs = new Set<string>();
  const plugin = appPlugin(sources, (compilation) => {
    problems.noteIssues(compilation.errors, compilation.warnings);
    problems.noteAwaits(compilation);
    for (const path of [...compilation.fileDependencies, ...compilation.missingDependencies]) inputs.add(path);
  });
  const { webpackConfigHook = (config) => config } = options;
  const built = await bundleQuietly({
    logger: new DefaultLogger('ERROR', () => undefined),
    ...options,
    workflowsPath: ENTRY,
    // It keeps no state, and runs several times faster if it is not evaluated anew for each run.
    preloadModules: [...(options.preloadModules ?? []), ownModule('core/hash')],
    webpackConfigHook: (config) => webpackConfigHook(withApp(withAppSource(config, app.tsconfig), plugin, problems)),
  }).catch((error: unknown) => ({ error }));
  const found = problems.list();
  if (found.length > 0) throw new AgentError('InvalidApp', found.join('\n'));
  if ('error' in built)
    throw new AgentError('InvalidApp', `The workflow code could not be bundled: ${messageOf(built.error)}`);
  tryBundle(built.code, app.dir);
  cache?.write(built.code, [...inputs]);
  return { code: built.code };
}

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

/**
 * The bundle for a worker's settings: built now, or built earlier and checked.
 * `shared`: the task queue serves other workflows too.
 */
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
