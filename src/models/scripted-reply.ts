// Replies that nobody is paid for: those of the demo and of a test's script.
import { hashJson } from '../core/hash.js';
import type { Awaitable } from '../core/json.js';
import { shorten, toJsonText } from '../core/text.js';
import type { Usage } from '../core/usage.js';
import type { AssistantMessage, Message, ModelId } from '../prompt/messages.js';
import { resultText } from '../prompt/pair-calls.js';
import type { ModelParams, ModelRequest, ToolSpec } from '../prompt/request.js';
import type { ModelAttempt } from './gateway.js';
import { sampleValue } from './schemas/sample-value.js';
import { tagsFor, ThoughtSplitter } from './thought-splitter.js';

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
  const splitter = new ThoughtSplitter(tagsFor(prompt), onDelta);
  for (const word of text.match(/\S+\s*|\s+/g) ?? []) splitter.push(word);
  const { answer, reasoning } = splitter.end();
  return {
    role: 'assistant',
    text: answer,
    ...(reasoning && { reasoning }),
    // From the prompt, not from a counter, so that ids do not depend on the order of branches.
    toolCalls: toolCalls.map((call, index) => ({ id: `call_${hashJson(asked).slice(0, 8)}_${index}`, ...call })),
    usage: usage ?? {
      inputTokens: tokens(asked),
      outputTokens: tokens(text + toolCalls.map(({ args }) => toJsonText(args)).join('')),
    },
    ...rest,
  };
}

/** An app's canned replies. Where it gives none, the demo makes one up. */
export type DemoReplies = (request: ScriptedRequest) => Awaitable<ScriptedReply | undefined>;

const ENDS_A_TASK = /^(finish|finali[sz]e)(?![a-z])/;

/** Made-up arguments must not reach a real tool unless the graph insists on a call. */
function toolToCall({ tools, params: { toolChoice = 'auto' }, prompt }: ScriptedRequest): ToolSpec | undefined {
  if (toolChoice === 'none') return undefined;
  if (typeof toolChoice === 'object') return tools.find(({ name }) => name === toolChoice.name);
  const finish = tools.find(({ name }) => ENDS_A_TASK.test(name));
  if (toolChoice === 'auto') return prompt.at(-1)?.role === 'tool' ? undefined : finish;
  const called = prompt.flatMap((message) => (message.role === 'assistant' ? message.toolCalls : []));
  return finish ?? tools.find(({ name }) => !called.some((call) => call.name === name)) ?? tools.at(-1);
}

/** A reply that fits any request in form, and says that it is the demo's. */
export function madeUpReply(request: ScriptedRequest): ScriptedReply {
  const tool = toolToCall(request);
  if (tool) return { toolCalls: [{ name: tool.name, args: sampleValue(tool.parameters) }] };
  const { responseFormat } = request.params;
  if (responseFormat) return responseFormat.examples?.[0] ?? toJsonText(sampleValue(responseFormat.schema));
  const last = request.prompt.at(-1);
  const said = last?.role === 'tool' ? last.results.map(resultText).join(' ') : (last?.text ?? '');
  return `[demo] A canned reply, not a model's, to: ${shorten(said.replace(/\s+/g, ' '), 120)}`;
}

/** The `demo/` provider: no network, no key and no cost. */
export async function askDemo(
  replies: DemoReplies | undefined,
  asked: ModelRequest,
  { node, onDelta }: ModelAttempt,
): Promise<AssistantMessage> {
  const request = scriptedRequest(asked, node);
  const message = playReply((await replies?.(request)) ?? madeUpReply(request), request, onDelta);
  return { ...message, model: asked.model, usage: { cost: 0, ...message.usage } };
}
