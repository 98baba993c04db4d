import { failed, type Result } from './failure.js';
import type { Awaitable, JsonSchema } from './json.js';
import type { Schema } from './schema.js';

/** What a call does to the world, which decides whether it may run again. */
export type ToolEffect = 'read' | 'idempotent' | 'once';

/** What the worker gives its tools. Add your own members by module augmentation. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- apps fill it in
export interface ToolDependencies {}

/** What a tool's `execute` gets beside its arguments. */
export interface ToolContext {
  /** The same for every attempt of this call, also after a resume, and different for every other call. */
  readonly idempotencyKey: string;
  /** From 1. */
  readonly attempt: number;
  /** Aborted when the run is cancelled or the call times out. */
  readonly signal: AbortSignal;
  readonly dependencies: ToolDependencies;
}

/** All that workflow code knows of a tool. */
export interface ToolDeclaration {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  readonly effect: ToolEffect;
  /** Some calls may need approval. */
  readonly gated: boolean;
  readonly approvalTimeoutMs?: number;
  readonly timeoutMs: number;
  readonly retries: number;
  readonly local: boolean;
}

/** What only the worker has. */
export interface ToolImplementation {
  readonly input: Schema;
  readonly output?: Schema;
  readonly needsApproval: boolean | ((args: unknown) => Awaitable<boolean>);
  readonly execute: (args: unknown, ctx: ToolContext) => unknown;
  /** The stack of the `tool()` call. */
  readonly declaredAt: string;
}

/** The result of a `once` call that may or may not have taken effect. */
export function outcomeUnknown(tool: string, why: string): Result<never> {
  return failed(
    'OutcomeUnknown',
    `"${tool}" may or may not have taken effect: ${why}. It runs at most once, so check what happened before calling it again.`,
  );
}
