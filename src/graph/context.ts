// What a node can touch. The interpreter implements these.
import type { Duration } from '../core/duration.js';
import type { Result } from '../core/failure.js';
import type { JsonObject } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import type { LedgerEntry, RunInfo } from '../core/tool.js';
import type { RunUsage, UsageTotal } from '../core/usage.js';
import type { TraceRecord } from '../format/journal.js';
import type { Attachment, ToolCall, ToolResult } from '../prompt/messages.js';
import type { LLMSession } from './llm-session.js';
import type { Node } from './node.js';
import type { StorageKey } from './storage-key.js';
import type { Tool } from './tool.js';
import type { Topic } from './topic.js';

/** The run's values. `set` stores a copy, and every read returns a fresh one. */
export interface Storage {
  set<T>(key: StorageKey<T>, value: NoInfer<T>): void;
  get<T>(key: StorageKey<T>): T | undefined;
  /** Fails with `MissingStorageValue` if nothing is stored. */
  getValue<T>(key: StorageKey<T>): T;
  has<T>(key: StorageKey<T>): boolean;
  /** Returns the old value. */
  remove<T>(key: StorageKey<T>): T | undefined;
  /** Removes every value. Node state and local keys stay. */
  clear(): void;
  /** A storage of its own with the same values. */
  copy(): Storage;
  /** Takes every value of another storage, overwriting. */
  putAll(other: Storage): void;
  /** Every value by name, as JSON that `putAllSerialized` reads. */
  toSerializedMap(): JsonObject;
  /** Takes the values of `toSerializedMap`, overwriting. */
  putAllSerialized(values: JsonObject): void;
}

/** A value that belongs to one node in one run, and survives continue-as-new. */
export interface NodeState<T> {
  get(): T;
  set(value: T): void;
}

/** Settings of tool calls. */
export interface ToolCallOptions {
  /** How long a call waits for approval before it ends with `TimedOut`. Overrides the tool's own. */
  approvalTimeout?: Duration;
}

/** Settings of a reply's tool calls. */
export interface ExecuteToolsOptions extends ToolCallOptions {
  /** Run the calls at once, not one after another. Approvals are asked for side by side either way. */
  parallel?: boolean;
}

/** A question to a person. */
export interface QuestionOptions {
  question: string;
  timeout?: Duration;
  /** Who should answer. It is shown on the request. */
  assignee?: string;
  /** Shown beside the question, such as the invoice that it is about. */
  data?: unknown;
}

/** What a node, an edge or a merge can touch. */
export interface Context extends RunInfo {
  readonly agentInput: unknown;
  readonly storage: Storage;
  readonly llm: LLMSession;
  /** This node's path, such as `support/resolve/ask`. */
  readonly path: string;
  /** What the whole run has used. */
  readonly usage: RunUsage;
  /** What the enclosing graph has used since it was entered. */
  readonly graphUsage: UsageTotal;
  /** The latest turns of the run's agent nodes and teams, oldest first. */
  readonly trace: readonly TraceRecord[];
  /** The calls of `idempotent` and `once` tools, oldest first, those of sub-agents that have ended included. */
  readonly ledger: readonly LedgerEntry[];

  /** `agentInput`, typed by the agent's `input` schema. Any other schema parses it first. */
  agentInputAs<T>(schema: Schema<T>): T;
  /** `caller`, typed by the agent's `caller` schema. Any other schema parses it first. */
  callerAs<T>(schema: Schema<T>): T;
  /** The files that came with the input or with messages, and that no node has taken yet. */
  takeAttachments(): Attachment[];
  /** Runs a node or subgraph from inside another node. */
  run<In, Out>(node: Node<In, Out>, input: NoInfer<In>): Promise<Out>;
  /** Calls any tool of the app, offered to the model or not. */
  callTool<Args, Out>(tool: Tool<Args, Out>, args: NoInfer<Args>, options?: ToolCallOptions): Promise<Result<Out>>;
  /** Runs a model's calls, and gives their results in call order. A tool that is not on offer is refused. */
  executeTools(calls: readonly ToolCall[], options?: ExecuteToolsOptions): Promise<ToolResult[]>;
  /** Waits for a person's answer, holding no worker. Past `timeout` the result is `TimedOut`. */
  askHuman<T>(request: QuestionOptions & { answer: Schema<T> }): Promise<Result<T>>;
  askHuman(request: QuestionOptions & { answer?: never }): Promise<Result<string>>;
  /** Who answered, approved or denied, for a result that `askHuman` or `callTool` gave in this node. */
  answeredBy(result: Result<unknown>): string | undefined;
  /** The next message that a client sends to this run. It restarts the count of iterations. */
  nextMessage(options?: { timeout?: Duration }): Promise<Result<string>>;
  /** The next outside event. `key` defaults to the run's id. Past `timeout` the result is `TimedOut`. It restarts the count of iterations. */
  waitFor<T>(topic: Topic<T>, options?: { key?: string; timeout?: Duration }): Promise<Result<T>>;
  /** Publishes an event, as a client does. `key` defaults to the run's id. A resume does not publish it again. */
  publish<Given>(topic: Topic<unknown, Given>, value: NoInfer<Given>, options?: { key?: string }): Promise<void>;
  /** Answers the message last taken. */
  reply(text: string): void;
  sleep(duration: Duration): Promise<void>;
  /** The run's clock, in milliseconds since 1970. */
  now(): number;
  /** Sends a custom event to those who watch the run. */
  emit(name: string, data: unknown): void;
  /** Adds a record to the trace in the name of another node, such as the composite around this one. */
  record(record: TraceRecord): void;
  /** Adds a record to the trace. */
  record(record: Omit<TraceRecord, 'node'>): void;
  /** This node's private state, which is `initial` until it is set. */
  state<T>(initial: T): NodeState<T>;
  /** Clean-up that a cancel, a timeout or a budget does not stop. For `finally`. */
  shielded<T>(work: (ctx: Context) => Promise<T>): Promise<T>;
  /** A copy with its own storage and session, whose changes are thrown away. */
  fork(): Context;
}
