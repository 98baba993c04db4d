// A worker's settings, from Polder's defaults, then polder.config.ts, then the code that makes the worker.
import type { WorkerInterceptors, WorkerOptions } from '@temporalio/worker';
import { join } from 'node:path';
import type { PolderConfig } from '../config.js';
import { AgentError } from '../core/failure.js';
import type { ToolDependencies } from '../core/tool.js';
import { wantsEncodedFailures } from '../host/data-converter.js';
import { packageRoot } from '../host/own-files.js';

/** What a worker takes beside Temporal's own options, each in place of that of polder.config.ts. */
export interface AppSettings extends Pick<PolderConfig, 'telemetry' | 'hooks'> {
  /** What tools get as `ctx.dependencies`. */
  dependencies?: ToolDependencies;
}

/** Temporal's worker options, and Polder's. */
export interface AppWorkerOptions extends Partial<WorkerOptions>, AppSettings {}

const DEFAULTS: Partial<WorkerOptions> = {
  // How long a run waits for a worker that has died.
  stickyQueueScheduleToStartTimeout: '2s',
  // Calls in flight get this long to end, so that a deploy leaves no `once` tool's outcome unknown.
  shutdownGraceTime: '30s',
};

function defined<T extends object>(fields: T | undefined): Partial<T> {
  return Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
}

function joinedInterceptors(first: WorkerInterceptors = {}, second: WorkerInterceptors = {}): WorkerInterceptors {
  const joined: Record<string, unknown> = defined(first);
  for (const [kind, list] of Object.entries(defined(second))) {
    const before = joined[kind];
    joined[kind] = Array.isArray(before) ? before.concat(list) : list;
  }
  return joined;
}

/** The later options win, but for interceptors, sinks, activities and plugins, which add up. */
export function combined<T extends AppWorkerOptions>(earlier: AppWorkerOptions, later: T): AppWorkerOptions & T {
  return {
    ...defined(earlier),
    ...(defined(later) as T),
    dataConverter: { ...defined(earlier.dataConverter), ...defined(later.dataConverter) },
    interceptors: joinedInterceptors(earlier.interceptors, later.interceptors),
    sinks: { ...earlier.sinks, ...later.sinks },
    activities: { ...earlier.activities, ...later.activities },
    plugins: [...(earlier.plugins ?? []), ...(later.plugins ?? [])],
  };
}

export function workerSettings(config: PolderConfig, given: AppWorkerOptions): AppWorkerOptions {
  const { dataConverter, telemetry, hooks, worker = {} } = config;
  const settings = combined(combined({ ...DEFAULTS, dataConverter, telemetry, hooks }, worker), given);
  if (!wantsEncodedFailures(settings.dataConverter)) return settings;
  // The package ships its sources, so this holds from src and from dist.
  const failureConverterPath = join(packageRoot, 'src', 'host', 'encoded-failures.cjs');
  return { ...settings, dataConverter: { ...settings.dataConverter, failureConverterPath } };
}

export function isTraced({ telemetry, hooks }: AppSettings): boolean {
  return Boolean(telemetry || hooks);
}

export function refuseSharedActivityNames(host: object, tools: readonly string[]): void {
  const names = tools.filter((name) => Object.hasOwn(host, name));
  if (names.length === 0) return;
  throw new AgentError(
    'InvalidApp',
    `The worker's own activities and the app's tools both have ${names.map((name) => `"${name}"`).join(', ')}. Each tool is an activity of its name, so rename one side.`,
  );
}
