import { ModelError, type ModelAttempt, type ModelGateway } from '../activities/models/gateway.js';
import type { Awaitable } from '../contracts/json.js';
import { toJsonText } from '../contracts/text.js';
import type { Usage } from '../contracts/usage.js';
import { hashJson } from '../prompt/hash.js';
import type { AssistantMessage, Message, ModelId } from '../prompt/messages.js';
import type { ModelParams, ModelRequest, ToolSpec } from '../prompt/request.js';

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

/** A request that a scripted model got. */
export interface ScriptedRequest {
  readonly prompt: readonly Message[];
  /** The path of the node that asked. */
  readonly node: string;
  readonly model: ModelId;
  readonly tools: readonly ToolSpec[];
  readonly params: ModelParams;
}

/** Stands in for every model of a run. */
export interface ScriptedModel extends ModelGateway {
  readonly requests: readonly ScriptedRequest[];
}

type Script =
  readonly ScriptedReply[] | ((request: ScriptedRequest, attempt: ModelAttempt) => Awaitable<ScriptedReply>);

function toMessage(scripted: ScriptedReply, { prompt }: ScriptedRequest): AssistantMessage {
  const { text = '', toolCalls = [], ...rest } = typeof scripted === 'string' ? { text: scripted } : scripted;
  const asked = toJsonText(prompt);
  const tokens = (written: string): number => Math.ceil(written.length / 4);
  return {
    role: 'assistant',
    text,
    // From the prompt, not from a counter, so that ids do not depend on the order of branches.
    toolCalls: toolCalls.map((call, index) => ({ id: `call_${hashJson(asked).slice(0, 8)}_${index}`, ...call })),
    usage: {
      inputTokens: tokens(asked),
      outputTokens: tokens(text + toolCalls.map(({ args }) => toJsonText(args)).join('')),
    },
    ...rest,
  };
}

/** A model that gives these replies in order, or whatever the function returns. An `AgentError` that it throws is the call's failure. */
export function scriptedModel(script: Script): ScriptedModel {
  const requests: ScriptedRequest[] = [];
  async function complete(
    { messages, model, tools, params }: ModelRequest,
    attempt: ModelAttempt,
  ): Promise<AssistantMessage> {
    const request = { prompt: messages, node: attempt.node, model, tools, params };
    const number = requests.push(request);
    const scripted = typeof script === 'function' ? await script(request, attempt) : script[number - 1];
    if (scripted === undefined)
      throw new ModelError('ModelFailed', `The script has no reply for request ${number}. Add one.`);
    const message = toMessage(scripted, request);
    for (const text of message.text.match(/\S+\s*|\s+/g) ?? []) attempt.onDelta({ type: 'textDelta', text });
    return message;
  }
  return { requests, complete };
}
