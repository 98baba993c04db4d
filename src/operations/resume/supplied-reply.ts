// A model's reply that a person writes. It is held to what the recorded request asked for.
import { fromJSONSchema } from 'zod';
import { AgentError, messageOf, unwrap } from '../../core/failure.js';
import { isRecord, type JsonSchema } from '../../core/json.js';
import { validateNow, type Schema } from '../../core/schema.js';
import { preview, suggestion, toJsonText } from '../../core/text.js';
import type { AssistantMessage, ToolCall } from '../../prompt/messages.js';
import type { ToolSpec } from '../../prompt/request.js';
import type { RecordedRequest } from '../../record/model-requests.js';

/** The schema itself is inside a node's code, so the history's description of it stands in. */
function check(description: JsonSchema, value: unknown, what: string): void {
  let schema: Schema;
  try {
    schema = fromJSONSchema(description);
  } catch (cause) {
    throw new AgentError(
      'InvalidInput',
      `${what} cannot be checked: ${messageOf(cause)}. Let the model be asked again.`,
    );
  }
  unwrap(validateNow(schema, JSON.parse(toJsonText(value)), 'InvalidAnswer', `${what} does not fit its schema`));
}

function toolCall(given: unknown, id: string, tools: readonly ToolSpec[], what: string): ToolCall {
  const { name, args = {} } = isRecord(given) ? given : {};
  const tool = tools.find((offered) => offered.name === name);
  if (!tool) {
    const names = tools.map((offered) => offered.name);
    throw new AgentError(
      'InvalidAnswer',
      `${what} calls ${preview(name)}, which was not on offer.${suggestion(String(name), names)} The tools were: ${names.join(', ') || 'none'}.`,
    );
  }
  check(tool.parameters, args, `${what}, in its call of "${tool.name}",`);
  return { id, name: tool.name, args };
}

/** `given` is the reply's text, the value of a structured reply, or `{ text, toolCalls }`. `key` is the call's. */
export function suppliedReply(given: unknown, request: RecordedRequest, key: string, what: string): AssistantMessage {
  const { tools, params } = request;
  if (!tools || !params)
    throw new AgentError('InvalidInput', `${what} cannot be checked, because the history lacks a part of the request.`);
  const format = params.responseFormat;
  const { text = '', toolCalls } = isRecord(given) ? given : {};
  if (Array.isArray(toolCalls) && typeof text === 'string' && (tools.length > 0 || !format)) {
    const calls = toolCalls.map((call, index) => toolCall(call, `call_${key.slice(0, 16)}_${index}`, tools, what));
    return { role: 'assistant', text, toolCalls: calls };
  }
  if (format) check(format.schema, given, what);
  else if (typeof given !== 'string') {
    const message = `${what} must be text, or {"text":…,"toolCalls":[{"name":…,"args":…}]}, and is ${preview(given)}.`;
    throw new AgentError('InvalidAnswer', message);
  }
  return { role: 'assistant', text: format ? toJsonText(given) : (given as string), toolCalls: [] };
}
