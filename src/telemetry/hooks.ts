import type { Logger } from '@temporalio/common';
import type { Failure, Result } from '../core/failure.js';
import type { RunUsage } from '../core/usage.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { ModelRequest } from '../prompt/request.js';

/** What every hook is told. */
export interface HookEvent {
  readonly agent: string;
  /** The run's id, which is its workflow id. */
  readonly id: string;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
}

/** A run, or a sub-agent's run. */
export interface RunHookEvent extends HookEvent {
  readonly traceId: string;
}

/** One visit to a node. */
export interface NodeHookEvent extends HookEvent {
  /** The node's path. */
  readonly node: string;
  /** The path with the number of the visit at each level, which is unique in the run. */
  readonly visit: string;
}

/** One attempt at a model request. */
export interface ModelHookEvent extends HookEvent {
  readonly node: string;
  readonly attempt: number;
  readonly request: ModelRequest;
}

/** One attempt at a tool call. */
export interface ToolHookEvent extends HookEvent {
  readonly node: string;
  readonly attempt: number;
  readonly tool: string;
  readonly args: unknown;
  readonly idempotencyKey: string;
}

/** How something ended. */
export interface HookOutcome<T> {
  readonly durationMs: number;
  readonly result: Result<T>;
}

/** Called on the worker, and never in a replay. A run does not wait for a hook, and a hook's error is only logged. */
export interface Hooks {
  onRunStart?(event: RunHookEvent & { readonly input: unknown }): unknown;
  onRunEnd?(event: RunHookEvent & HookOutcome<unknown> & { readonly usage?: RunUsage }): unknown;
  onNodeStart?(event: NodeHookEvent): unknown;
  onNodeEnd?(event: NodeHookEvent & { readonly durationMs: number; readonly error?: Failure }): unknown;
  onModelStart?(event: ModelHookEvent): unknown;
  onModelEnd?(event: ModelHookEvent & HookOutcome<AssistantMessage>): unknown;
  onToolStart?(event: ToolHookEvent): unknown;
  /** `reused`: a resumed run took the result from its earlier history, and the tool did not run. */
  onToolEnd?(event: ToolHookEvent & HookOutcome<unknown> & { readonly reused: boolean }): unknown;
}

type EventOf<Name extends keyof Hooks> = Parameters<NonNullable<Hooks[Name]>>[0];

export class HookCaller {
  private readonly running = new Set<Promise<void>>();

  constructor(
    private readonly hooks: Hooks,
    private readonly logger: Logger,
  ) {}

  call<Name extends keyof Hooks>(name: Name, event: EventOf<Name>): void {
    const hook = this.hooks[name] as ((event: EventOf<Name>) => unknown) | undefined;
    if (!hook) return;
    const running: Promise<void> = new Promise((resolve) => resolve(hook.call(this.hooks, event)))
      .catch((error: unknown) => void this.logger.warn(`The hook ${name} failed.`, { workflowId: event.id, error }))
      .then(() => void this.running.delete(running));
    this.running.add(running);
  }

  async settled(): Promise<void> {
    await Promise.all(this.running);
  }
}
