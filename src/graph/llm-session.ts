import type { Result } from '../core/failure.js';
import type { Schema } from '../core/schema.js';
import type { AssistantMessage, Message, ModelId, ToolResult } from '../prompt/messages.js';
import type { ModelParams, StreamFrame } from '../prompt/request.js';
import type { AnyTool } from './tool.js';

/** What holds for one request only. */
export interface RequestOptions {
  model?: ModelId;
  /** Laid over the session's. A tool choice given here is asked for, not checked. */
  params?: ModelParams;
  tools?: readonly AnyTool[];
  /** Whether a browser is shown the reply. The default is the node's. */
  audience?: 'user' | 'server';
}

/** Settings of a structured request. */
export interface StructuredOptions<T> {
  /** What the provider is told that the schema is called. The default is `result`. */
  name?: string;
  /** Shown to the model beside the schema. */
  examples?: readonly T[];
  /** How often an invalid reply is sent back for repair. The default is 2. */
  repairs?: number;
  /** The model that repairs. The default is the session's. */
  repairModel?: ModelId;
}

/**
 * The conversation with the model. Each request appends its reply. Requests that overlap, and the
 * edits between them, take effect in call order.
 */
export interface LLMSession {
  model: ModelId;
  params: ModelParams;
  tools: readonly AnyTool[];
  readonly prompt: readonly Message[];
  /** Results of calls that have run since the last request. The next one sends them, appended or not. */
  readonly pendingResults: readonly ToolResult[];
  /** When a message of the prompt was first appended, in milliseconds since 1970. */
  timeOf(message: Message): number | undefined;

  appendPrompt(...messages: Message[]): void;
  rewritePrompt(rewrite: (prompt: readonly Message[]) => readonly Message[]): void;
  /** Removes every message, system messages and kept ones too. */
  clearHistory(): void;
  /** Leaves the last `count` messages that are not system messages, more where a result needs its call, and all system and kept ones. */
  leaveLastNMessages(count: number): void;
  /** Drops the last `count` messages that are not system messages, and more where a call would lose its result. Kept ones stay. */
  dropLastNMessages(count: number): void;
  /** Leaves the messages from `time` on, more where a result needs its call, and all system and kept ones. */
  leaveMessagesFromTimestamp(time: Date | number): void;
  /** Drops a last reply whose calls have no results, even a kept one. */
  dropTrailingToolCalls(): void;

  requestLLM(options?: RequestOptions): Promise<AssistantMessage>;
  requestLLMWithoutTools(): Promise<AssistantMessage>;
  /** The reply has a call: a model that answers without one is asked again, twice at most. */
  requestLLMOnlyCallingTools(): Promise<AssistantMessage>;
  /** The reply calls this tool, which must be on offer. */
  requestLLMForceOneTool(tool: AnyTool): Promise<AssistantMessage>;
  /** Several replies to the same prompt, two by default. None is appended. */
  requestLLMMultipleChoices(count?: number): Promise<AssistantMessage[]>;
  /** A validated value, or `InvalidStructuredOutput`. Only a valid reply is appended. */
  requestLLMStructured<T>(schema: Schema<T>, options?: StructuredOptions<NoInfer<T>>): Promise<Result<T>>;
  /** Validates a reply's text against a schema, with the same repairs. Nothing is appended. */
  parseStructured<T>(
    reply: AssistantMessage,
    schema: Schema<T>,
    options?: StructuredOptions<NoInfer<T>>,
  ): Promise<Result<T>>;
  /** The reply as it is written. Leaving the loop early cancels the request. */
  requestLLMStreaming(options?: RequestOptions): AsyncIterable<StreamFrame>;
  /** An independent copy, for a side request that should leave no trace here. No browser is shown its replies. */
  fork(): LLMSession;
}

/** The session that Polder gives a node. One that a program has made itself, as in a test, records nothing. */
export interface RecordedSession extends LLMSession {
  mayRecover(remedy: string | undefined): boolean;
}

/**
 * Whether to make up for a bad reply or a refused prompt. `remedy` says how, in a `polder.recovery` event, and is
 * undefined if nothing is wrong. The answer is recorded, so a deploy that changes what counts as wrong blocks no run.
 */
export function mayRecover(llm: LLMSession, remedy: string | undefined): boolean {
  return 'mayRecover' in llm ? (llm as RecordedSession).mayRecover(remedy) : remedy !== undefined;
}
