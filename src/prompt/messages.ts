import type { Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { Usage } from '../core/usage.js';
import { datedAs } from './times.js';

/** `provider/model`, such as `deepseek/deepseek-flash`. */
export type ModelId = `${string}/${string}`;

/** A model's request to run a tool. */
export interface ToolCall {
  readonly id: string;
  readonly name: string;
  readonly args: unknown;
  /** The arguments as they came, if they were cut off or are not JSON. Such a call never runs. */
  readonly malformedArgs?: string;
}

/** The answer to one call. */
export interface ToolResult {
  readonly callId: string;
  readonly name: string;
  readonly result: Result<unknown>;
}

/** An image or a file, by `url` or as base64 `data`. */
export type Attachment = { readonly type: 'image' | 'file'; readonly name?: string } & (
  { readonly url: string; readonly mediaType?: string } | { readonly data: string; readonly mediaType: string }
);

/** Instructions to the model. */
export interface SystemMessage {
  readonly role: 'system';
  /** Set by `kept`. */
  readonly kept?: boolean;
  readonly text: string;
}

/** What the user, or the graph in the user's place, says. */
export interface UserMessage {
  readonly role: 'user';
  /** Set by `kept`. */
  readonly kept?: boolean;
  readonly text: string;
  readonly attachments?: readonly Attachment[];
}

/** A source that the provider names for a reply, such as a page that its search found. */
export interface Citation {
  readonly url?: string;
  readonly title?: string;
  /** The words of the source that the reply rests on. */
  readonly quote?: string;
}

/** A model's reply. */
export interface AssistantMessage {
  readonly role: 'assistant';
  /** Set by `kept`. */
  readonly kept?: boolean;
  readonly text: string;
  readonly toolCalls: readonly ToolCall[];
  /** The reasoning that the provider shows. */
  readonly reasoning?: string;
  readonly citations?: readonly Citation[];
  readonly usage?: Usage;
  /** The model that answered, which may be a fallback. */
  readonly model?: ModelId;
  /** The output limit ended the reply. */
  readonly truncated?: boolean;
  /** Reasoning state that goes back to the provider that made it, and to no other. */
  readonly providerState?: Json;
}

/** The results of a reply's calls. */
export interface ToolMessage {
  readonly role: 'tool';
  /** Set by `kept`. */
  readonly kept?: boolean;
  readonly results: readonly ToolResult[];
}

/** One entry of a prompt. */
export type Message = SystemMessage | UserMessage | AssistantMessage | ToolMessage;

/** A system message. */
export function system(text: string): SystemMessage {
  return { role: 'system', text };
}

/** A user message, with any images and files. */
export function user(text: string, attachments?: readonly Attachment[]): UserMessage {
  // `texts.map(user)` passes an index here.
  return Array.isArray(attachments) && attachments.length > 0
    ? { role: 'user', text, attachments }
    : { role: 'user', text };
}

/** An assistant message of your own, such as a summary or an example. */
export function assistant(text: string): AssistantMessage {
  return { role: 'assistant', text, toolCalls: [] };
}

/** The message that answers a reply's calls. */
export function toolResults(results: readonly ToolResult[]): ToolMessage {
  return { role: 'tool', results };
}

/**
 * The message, marked to survive compression and trimming word for word. A call and its results
 * stay together if either is marked. No provider sees the mark.
 */
export function kept<M extends Message>(message: M): M {
  return message.kept ? message : datedAs({ ...message, kept: true }, message);
}
