// Checks a bundle before any run depends on it: that it loads as in a run, and that it matches the app.
import type { BundleOptions } from '@temporalio/worker';
import { SourceMap, type SourceMapPayload } from 'node:module';
import { relative, sep } from 'node:path';
import vm from 'node:vm';
import { isAuthorsFile } from '../core/blame.js';
import { AgentError, messageOf } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import { BUNDLE_REPORT, type BundleManifest, type BundleReport } from '../format/bundle.js';
import { ownManifest, ownModule, packageRoot } from '../host/own-files.js';
import { workerModule } from '../host/worker-internals.js';
import { heartbeatTimeoutOf } from './heartbeat-timeout.js';
import type { App } from './load-app.js';

const FILENAME = 'polder-bundle';
const INLINE_MAP = 'sourceMappingURL=data:';
const LOAD_TIMEOUT_MS = 30_000;
const REBUILD = 'Build it with "polder bundle", which takes your own workflows with --workflows.';
const NO_NODE = 'Workflow code has no process, file system or network: use them in a tool, or in polder.config.ts.';

/** Interceptor modules are loaded, for their polyfills, and not installed: there is no run to intercept. */
const LOAD = `(() => {
  const { api, importWorkflows, importInterceptors } = __TEMPORAL__;
  let workflows;
  __TEMPORAL__.importInterceptors = () => { importInterceptors(); return []; };
  __TEMPORAL__.importWorkflows = () => { workflows = importWorkflows(); return { default() {} }; };
  api.initRuntime({
    info: {
      workflowType: 'default', workflowId: '', runId: '', firstExecutionRunId: '', taskQueue: '', namespace: '',
      searchAttributes: {}, startTime: new Date(0), runStartTime: new Date(0),
      unsafe: { isReplaying: true, isReplayingHistoryEvents: true },
    },
    now: 0,
    randomnessSeed: [1],
    registeredActivityNames: new Set(),
    getTimeOfDay: () => 0n,
  });
  api.dispose();
  return workflows;
})()`;

/** The innermost place in the author's own files that a stack from the bundle names. */
function placeOf(thrown: unknown, code: string, dir: string): string | undefined {
  const map = code.slice(code.lastIndexOf(INLINE_MAP)).split('base64,')[1];
  if (map === undefined) return undefined;
  const sources = new SourceMap(JSON.parse(Buffer.from(map, 'base64').toString()) as SourceMapPayload);
  const stack = String((thrown as Partial<Error> | undefined)?.stack);
  for (const [, line, column] of stack.matchAll(new RegExp(`${FILENAME}:(\\d+):(\\d+)`, 'g'))) {
    const entry = sources.findEntry(Number(line) - 1, Number(column) - 1);
    if (!('originalSource' in entry)) continue;
    const file = entry.originalSource;
    if (isAuthorsFile(file, packageRoot + sep)) return `${relative(dir, file)}:${entry.originalLine + 1}`;
  }
  return undefined;
}

function load(code: string): BundleReport | undefined {
  const context = vm.createContext({}, { microtaskMode: 'afterEvaluate' });
  // Any list of the sandbox's globals but Temporal's own would refuse good apps, or pass bad ones.
  workerModule('vm-shared').injectGlobals(context);
  context.__webpack_module_cache__ = {};
  // Node would parse the map to format each stack.
  const mapAt = code.lastIndexOf(INLINE_MAP);
  const options = { timeout: LOAD_TIMEOUT_MS, displayErrors: false };
  vm.runInContext(mapAt < 0 ? code : code.slice(0, mapAt), context, { ...options, filename: FILENAME });
  return (vm.runInContext(LOAD, context, options) as { [BUNDLE_REPORT]?: BundleReport })[BUNDLE_REPORT];
}

/** Refuses a bundle in which no agent could start, and otherwise says what it was built from. */
export function tryBundle(code: string, dir: string): BundleManifest {
  const failedToLoad = (thrown: unknown): AgentError => {
    const place = placeOf(thrown, code, dir);
    return new AgentError(
      'InvalidApp',
      `The workflow code fails to load in Temporal's sandbox: ${messageOf(thrown)}${place ? ` (${place})` : ''}. ${NO_NODE}`,
    );
  };
  const isOurs = code.includes(BUNDLE_REPORT.description ?? '');
  let report: BundleReport | undefined;
  try {
    report = isOurs ? load(code) : undefined;
  } catch (thrown) {
    throw failedToLoad(thrown);
  }
  if (!report) throw new AgentError('InvalidApp', `The workflow bundle does not hold the app's agents. ${REBUILD}`);
  if (report.failure) throw failedToLoad(report.failure.thrown);
  if (report.collisions.length > 0) {
    const names = report.collisions.map((name) => `"${name}"`).join(', ');
    throw new AgentError(
      'InvalidApp',
      `The worker's own workflows and agents.ts both export ${names}. Rename one side.`,
    );
  }
  return report.manifest;
}

export const TRACE_MODULE: string = ownModule('workflows/trace-interceptors');

export function manifestOf(app: App, options: Partial<BundleOptions>): BundleManifest {
  const { version } = ownManifest();
  return {
    version,
    agents: [...app.agents.keys()],
    tools: [...app.tools].map(([name, tool]) => [name, hashJson({ ...tool, implementation: undefined })]),
    traced: options.workflowInterceptorModules?.includes(TRACE_MODULE) ?? false,
    payloadConverter: options.payloadConverterPath !== undefined,
    failureConverter: options.failureConverterPath !== undefined,
    heartbeatTimeoutMs: heartbeatTimeoutOf(app.config),
  };
}

function* changes(what: string, built: Map<string, string>, wanted: Map<string, string>): Iterable<string> {
  for (const [name, hash] of wanted) {
    if (built.get(name) !== hash) yield `${what} "${name}" ${built.has(name) ? 'has changed' : 'is new'}`;
  }
  for (const name of built.keys()) if (!wanted.has(name)) yield `${what} "${name}" is gone`;
}

const SETTINGS = [
  ['traced', 'telemetry or hooks'],
  ['payloadConverter', 'a payload converter'],
  ['failureConverter', 'a codec or a failure converter'],
] as const;

function* differences(built: BundleManifest, wanted: BundleManifest): Iterable<string> {
  if (built.version !== wanted.version) {
    yield `it was built by Polder ${built.version}, and this is ${wanted.version}`;
    return;
  }
  const agents = ({ agents: names }: BundleManifest): Map<string, string> => new Map(names.map((name) => [name, '']));
  yield* changes('agent', agents(built), agents(wanted));
  yield* changes('tool', new Map(built.tools), new Map(wanted.tools));
  if (built.heartbeatTimeoutMs !== wanted.heartbeatTimeoutMs) yield 'it was built with another heartbeatTimeout';
  for (const [setting, words] of SETTINGS) {
    if (built[setting] === wanted[setting]) continue;
    yield `it was built ${built[setting] ? 'with' : 'without'} ${words}, unlike this worker`;
  }
}

/** A bundle holds a copy of each tool's declaration, so one that was built earlier can be out of date. */
export function refuseStaleBundle(built: BundleManifest, wanted: BundleManifest): void {
  const found = [...differences(built, wanted)];
  if (found.length === 0) return;
  throw new AgentError(
    'InvalidApp',
    `The workflow bundle does not match the app: ${found.join('; ')}. Build it again with "polder bundle".`,
  );
}
