// A bundle holds a copy of each tool's declaration, so one that was built earlier can be out of date.
import type { BundleOptions } from '@temporalio/worker';
import { AgentError } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import type { BundleManifest } from '../format/bundle.js';
import { ownManifest, ownModule } from '../host/own-files.js';
import type { App } from './load-app.js';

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
  for (const [setting, words] of SETTINGS) {
    if (built[setting] === wanted[setting]) continue;
    yield `it was built ${built[setting] ? 'with' : 'without'} ${words}, unlike this worker`;
  }
}

export function refuseStaleBundle(built: BundleManifest, wanted: BundleManifest): void {
  const found = [...differences(built, wanted)];
  if (found.length === 0) return;
  throw new AgentError(
    'InvalidApp',
    `The workflow bundle does not match the app: ${found.join('; ')}. Build it again with "polder bundle".`,
  );
}
