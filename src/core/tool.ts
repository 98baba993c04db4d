import type { Files } from './files.js';
import { failed, type Result } from './failure.js';
import type { Awaitable, JsonSchema } from './json.js';
import type { Schema, ValueMigration } from './schema.js';

/** What a call does to the world, which decides whether it may run again. */
export type ToolEffect = 'read' | 'idempotent' | 'once';

/** What the worker gives its tools. Add your own members by module augmentation. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- apps fill it in
export interface ToolDependencies {}

/** Whose run it is. Sub-agents inherit all of it, and no model sees or sets it. */
export interface RunInfo {
  /** The id given to `start`, also in sub-agents. Not Temporal's run id. */
  readonly runId: string;
  /** What the run was started with, as the agent's `caller` schema has parsed it. */
  readonly caller: unknown;
  readonly labels: Readonly<Record<string, string>>;
}

/** What a tool's `execute` gets beside its arguments. */
export interface ToolContext extends RunInfo {
  /** The same for every attempt of this call, also after a resume, and different for every other call. */
  readonly idempotencyKey: string;
  /** From 1. */
  readonly attempt: number;
  /** Aborted when the run is cancelled or the call times out. */
  readonly signal: AbortSignal;
  readonly dependencies: ToolDependencies;
  /** Reads and writes files by reference. */
  readonly files: Files;
}

/** One call of an `idempotent` or `once` tool. */
export interface LedgerEntry {
  /** The call's idempotency key. */
  id: string;
  tool: string;
  args: unknown;
  node: string;
  status: 'pending' | 'done' | 'failed' | 'unknown' | 'undone';
  result?: unknown;
  approvedBy?: string;
  settledBy?: string;
  /** It may or may not have taken effect, and `settle` can say which. */
  inDoubt?: true;
  /** It was made beyond the point that the run went back to, and the run has not come to it again. */
  outstanding?: true;
}

/** Whether a call took effect, and what it would have returned. */
export type Settlement<Out = unknown> = { happened: true; result: Out } | { happened: false };

/** What an approval rule knows of the run. */
export interface ApprovalContext extends RunInfo {
  /** The run's other calls of this tool. Those that are in flight, or come before this one in a reply, are `pending`. */
  earlier: LedgerEntry[];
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
  readonly assignee?: string;
  readonly timeoutMs: number;
  readonly retries: number;
  readonly local: boolean;
  /** It has a `verify`, an `undo`, an approval rule that can see the run's earlier calls. */
  readonly verifies?: boolean;
  readonly undoes?: boolean;
  readonly seesEarlier?: boolean;
  /** Its implementation has a `modelView`. */
  readonly hasModelView?: boolean;
  /** Set on a copy, for one call that a model made. */
  readonly forModel?: true;
}

/** What only the worker has. */
export interface ToolImplementation {
  readonly input: Schema;
  readonly output?: Schema;
  readonly needsApproval: boolean | ((args: unknown, run: ApprovalContext) => Awaitable<boolean>);
  readonly execute: (args: unknown, ctx: ToolContext) => unknown;
  /** These take the place of the tool's own for a model's call, whose result may hold more than a graph's. */
  readonly modelView?: Pick<ToolImplementation, 'execute' | 'output'>;
  readonly verify?: (args: unknown, ctx: ToolContext) => Awaitable<Settlement | undefined>;
  readonly undo?: (call: { args: unknown; result: unknown }, ctx: ToolContext) => unknown;
  readonly migrateResult?: ValueMigration<unknown>;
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
