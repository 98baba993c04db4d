// The interpreter's one way to the world. Temporal implements it, and so does the in-memory runner.
import type { Failure, Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import type { Budget, Extension, RunUsage, Usage } from '../core/usage.js';
import type { JournalEvent } from '../format/journal.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import type { ActivityTool } from '../graph/tool.js';
import type { AssistantMessage, ModelId, ToolCall } from '../prompt/messages.js';
import type { Delta, ModelParams, ToolSpec } from '../prompt/request.js';
import type { Transcript } from '../prompt/transcript.js';

/** The identity of one call. */
export interface CallSite {
  /** The visit's id and the call's ordinal in it. */
  readonly id: string;
  /** The node's path. */
  readonly node: string;
  /** A hash of the run, the visit and the input: equal keys mean the same call, also after a reset. */
  readonly key: string;
}

export interface ModelCall {
  readonly model: ModelId;
  readonly transcript: Transcript;
  readonly tools: readonly ToolSpec[];
  readonly params: ModelParams;
}

export type LiveFrame = Delta | { type: 'restart' };

export interface Approval {
  /** A person has been asked. */
  readonly waiting: boolean;
  /** The arguments to run with, or why the call must not run. An abort rejects. */
  readonly decision: Promise<Result<Json>>;
}

export interface Question {
  readonly question: string;
  readonly answer?: Schema;
  readonly timeoutMs?: number;
}

export interface ChildCall {
  readonly agent: AgentDefinition;
  readonly input: Json;
  /** Keeps the keys of its calls apart from those of every other run. */
  readonly scope: string;
  readonly budget: Budget;
}

export interface Cancellable<T> {
  /** After a cancel it settles once the calls in flight have, whether or not the work heeds it. */
  readonly result: Promise<T>;
  cancel(): void;
}

/** Sees each node and call, also in a replay. It must change nothing. */
export interface RunObserver {
  /** On Temporal, once for each run of the workflow. */
  runStarted?(usage: () => RunUsage): void;
  nodeStarted?(visit: string, input: unknown): void;
  nodeEnded?(visit: string, outcome: Result<unknown>, storage: () => Record<string, Json>): void;
  modelCalled?(site: CallSite, call: ModelCall): void;
  agentCalled?(site: CallSite, workflowId: string): void;
  toolCalled?(site: CallSite, tool: string, args: Json): void;
}

/** Failures come back as results. A rejection is a cancellation, or a limit that ends the run. */
export interface Effects {
  readonly observers: readonly RunObserver[];
  now(): number;
  sleep(site: CallSite, milliseconds: number): Promise<void>;
  /** The timer of the agent's timeout. */
  awaitDeadline(milliseconds: number): Promise<void>;
  journal(event: JournalEvent): void;

  callModel(
    site: CallSite,
    call: ModelCall,
    onFrame?: (frame: LiveFrame) => void,
  ): Promise<{ ok: true; value: AssistantMessage } | { ok: false; error: Failure; usage?: Usage }>;
  callTool(site: CallSite, tool: ActivityTool, args: Json): Promise<Result<unknown>>;
  callAgent(site: CallSite, call: ChildCall): Promise<{ result: Result<unknown>; usage?: RunUsage }>;

  /** Validates a gated call, and asks a person if it needs that. The site's id is the request's. */
  requestApproval(
    site: CallSite,
    tool: ActivityTool,
    call: ToolCall & { args: Json },
    timeoutMs?: number,
  ): Promise<Approval>;
  /** The site's id is the request's. */
  ask(site: CallSite, question: Question): Promise<Result<unknown>>;
  nextMessage(site: CallSite, timeoutMs?: number): Promise<Result<{ id: string; text: string }>>;

  /** Runs work so that it, and all it starts, can be cancelled. */
  cancellable<T>(work: (cancel: () => void) => Promise<T>): Cancellable<T>;
  /** What to throw if the work that asks has been cancelled. */
  cancellation(): Error | undefined;

  /** What `resume` has granted so far. Asked when a limit is reached. */
  extension(limit: keyof Extension, node: string): Promise<Extension>;
  /** Called before each node. A promise asks for a pause. */
  beforeNode(visit: string): Promise<void> | undefined;
  /** Called before each call, and before the later branches of a wide fork. A promise asks it to wait its turn. */
  beforeCall(): Promise<void> | undefined;
  /** Whether the run should stop at the next point from which it can be carried on. */
  wantsToSuspend(): boolean;
  /** No call and no wait is outstanding. */
  isIdle(): boolean;
}
