// For polder.config.ts, which only workers and the command line read.
import type { DataConverter } from '@temporalio/common';
import type { WorkerOptions } from '@temporalio/worker';
import type { ModelsConfig } from './models/models-config.js';
import type { Duration } from './core/duration.js';
import type { Awaitable } from './core/json.js';
import type { ToolDependencies } from './core/tool.js';
import type { FileStoreOptions } from './files/open-files.js';
import type { Hooks } from './telemetry/hooks.js';
import type { TelemetryOptions } from './telemetry/spans.js';

export type { FileStoreOptions, S3Credentials, S3Options } from './files/open-files.js';
export type {
  AdapterContext,
  AdapterMessage,
  AdapterReply,
  AdapterRequest,
  AdapterToolCall,
  Endpoint,
  ModelAdapter,
} from './models/adapter.js';
export { fromAiSdk } from './models/ai-sdk/from-ai-sdk.js';
export type { Dialect } from './models/dialect.js';
export { ModelError } from './models/gateway.js';
export type { ModelsConfig, Prices, ProviderConfig } from './models/models-config.js';
export type { DemoReplies, ScriptedReply, ScriptedRequest } from './models/scripted-reply.js';
export type {
  HookEvent,
  HookOutcome,
  Hooks,
  ModelHookEvent,
  NodeHookEvent,
  RunHookEvent,
  ToolHookEvent,
} from './telemetry/hooks.js';
export type { TelemetryOptions };

/** The default export of polder.config.ts. */
export interface PolderConfig extends ModelsConfig {
  /** For workers and the command line alike. */
  dataConverter?: DataConverter;
  /** Where files lie, for workers and the command line alike. The default is the app's `.polder/files`. */
  files?: FileStoreOptions;
  /** Goes to Temporal's Worker. */
  worker?: Partial<WorkerOptions>;
  /** Called once by each worker. Tools get the result as `ctx.dependencies`. */
  dependencies?: () => Awaitable<ToolDependencies>;
  /** OpenTelemetry spans for runs, nodes, models and tools. */
  telemetry?: boolean | TelemetryOptions;
  /** Your own code, at the start and the end of each run, node, model call and tool call. */
  hooks?: Hooks;
  /** How long a dead worker's calls wait. The default is 12 s, and 40 s for a `once` call. */
  heartbeatTimeout?: Duration;
  /** The most that a worker keeps of prompts. The default is 128 MiB. */
  promptCacheBytes?: number;
}

/** Gives a configuration its type. */
export function defineConfig(config: PolderConfig): PolderConfig {
  return config;
}
