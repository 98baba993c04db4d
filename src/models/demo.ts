// The `demo/` provider: no network, no key and no cost.
import type { Awaitable } from '../core/json.js';
import { shorten, toJsonText } from '../core/text.js';
import type { AssistantMessage } from '../prompt/messages.js';
import { resultText } from '../prompt/pair-calls.js';
import type { ModelRequest, ToolSpec } from '../prompt/request.js';
import type { ModelAttempt } from './gateway.js';
import { sampleValue } from './sample-value.js';
import { playReply, scriptedRequest, type ScriptedReply, type ScriptedRequest } from './scripted-reply.js';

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

export async function askDemo(
  replies: DemoReplies | undefined,
  asked: ModelRequest,
  { node, onDelta }: ModelAttempt,
): Promise<AssistantMessage> {
  const request = scriptedRequest(asked, node);
  const message = playReply((await replies?.(request)) ?? madeUpReply(request), request, onDelta);
  return { ...message, model: asked.model, usage: { cost: 0, ...message.usage } };
}
