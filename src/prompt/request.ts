import type { JsonObject, JsonSchema } from '../core/json.js';
import type { AssistantMessage, Message, ModelId, ToolCall } from './messages.js';

/** Whether the model may, must not or must call a tool, or which one it must call. */
export type ToolChoice = 'auto' | 'none' | 'required' | { readonly name: string };

/** The JSON that a reply's text must be. */
export interface ResponseFormat {
  readonly name: string;
  readonly schema: JsonSchema;
  /** Each is JSON text. */
  readonly examples?: readonly string[];
}

/** Settings of a model request. */
export interface ModelParams {
  temperature?: number;
  topP?: number;
  maxOutputTokens?: number;
  stopSequences?: readonly string[];
  /** How much the model thinks before it answers, where the provider lets that be set. */
  reasoning?: 'none' | 'low' | 'medium' | 'high';
  toolChoice?: ToolChoice;
  responseFormat?: ResponseFormat;
  /** Fields added to the request body, by provider prefix. */
  providerOptions?: Readonly<Record<string, JsonObject>>;
}

/** A tool as a model sees it. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
}

/** One whole request. Every call in `messages` has exactly one result, in the next message. */
export interface ModelRequest {
  readonly model: ModelId;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolSpec[];
  readonly params: ModelParams;
}

/** A piece of a reply as it is written. */
export type Delta = { type: 'textDelta'; text: string } | { type: 'reasoningDelta'; text: string };

/** One step of a streamed reply. */
export type StreamFrame =
  | Delta
  | { type: 'toolCall'; call: ToolCall }
  /** The request is being retried: the frames so far are void. */
  | { type: 'restart' }
  | { type: 'end'; message: AssistantMessage };
