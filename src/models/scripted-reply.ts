// Replies that nobody is paid for: those of the demo and of a test's script.
import { hashJson } from '../core/hash.js';
import { toJsonText } from '../core/text.js';
import type { Usage } from '../core/usage.js';
import type { AssistantMessage, Message, ModelId } from '../prompt/messages.js';
import type { ModelParams, ModelRequest, ToolSpec } from '../prompt/request.js';
import type { ModelAttempt } from './gateway.js';

/** Text, or a reply with calls. For a structured request the text is the JSON. */
export type ScriptedReply =
  | string
  | {
      text?: string;
      toolCalls?: { name: string; args: unknown; malformedArgs?: string }[];
      reasoning?: string;
      truncated?: boolean;
      /** The default is one token for four characters. */
      usage?: Usage;
    };

/** A request that a scripted model or the demo got. */
export interface ScriptedRequest {
  readonly prompt: readonly Message[];
  /** The path of the node that asked. */
  readonly node: string;
  readonly model: ModelId;
  readonly tools: readonly ToolSpec[];
  readonly params: ModelParams;
}

export function scriptedRequest({ messages, model, tools, params }: ModelRequest, node: string): ScriptedRequest {
  return { prompt: messages, node, model, tools, params };
}

/** Streams a reply word by word, and gives it as a message. */
export function playReply(
  scripted: ScriptedReply,
  { prompt }: ScriptedRequest,
  onDelta: ModelAttempt['onDelta'],
): AssistantMessage & { usage: Usage } {
  const { text = '', toolCalls = [], usage, ...rest } = typeof scripted === 'string' ? { text: scripted } : scripted;
  const asked = toJsonText(prompt);
  const tokens = (written: string): number => Math.ceil(written.length / 4);
  for (const word of text.match(/\S+\s*|\s+/g) ?? []) onDelta({ type: 'textDelta', text: word });
  return {
    role: 'assistant',
    text,
    // From the prompt, not from a counter, so that ids do not depend on the order of branches.
    toolCalls: toolCalls.map((call, index) => ({ id: `call_${hashJson(asked).slice(0, 8)}_${index}`, ...call })),
    usage: usage ?? {
      inputTokens: tokens(asked),
      outputTokens: tokens(text + toolCalls.map(({ args }) => toJsonText(args)).join('')),
    },
    ...rest,
  };
}
