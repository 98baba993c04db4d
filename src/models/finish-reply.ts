// An adapter's reply as a message, in the shapes that the request had before it was fitted to the dialect.
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { isTooDeep, MAX_DEPTH, tooDeep } from '../core/depth.js';
import { quoteLongNumbers } from '../core/exact-numbers.js';
import { parseJson } from '../core/json.js';
import { shorten } from '../core/text.js';
import type { AssistantMessage, ToolCall } from '../prompt/messages.js';
import { parseJsonReply } from '../prompt/structured.js';
import type { AdapterReply } from './adapter.js';
import { ModelError } from './gateway.js';
import { tagState } from './prepare-messages.js';
import type { PreparedModelRequest } from './prepare-model-request.js';
import type { WireSchema } from './schemas/wire-schema.js';

function finishCalls(
  { toolCalls = [], truncated, usage }: AdapterReply,
  { toolSchemas }: PreparedModelRequest,
): ToolCall[] {
  const usedIds = new Set<string>();
  return toolCalls.map(({ id: given, name, arguments: written }, at) => {
    const id = given?.trim() && !usedIds.has(given) ? given : `call_${randomBytes(12).toString('hex')}`;
    usedIds.add(id);
    // Some servers close the brackets of what the limit cut off, so the last call is suspect even if it parses.
    const mayBeCut = truncated && (at === toolCalls.length - 1 || !written.trim());
    const parsed = mayBeCut ? undefined : parseJson(written.trim() || '{}');
    if (!parsed) return { id, name, args: null, malformedArgs: written };
    const args = parsed.value ?? {};
    if (isTooDeep(args)) {
      const { code, message } = tooDeep(`The model's arguments for "${shorten(name, 100)}"`).error;
      throw new ModelError(code, message, { usage });
    }
    const schema = toolSchemas.get(name);
    return { id, name, args: schema ? schema.restore(args) : args };
  });
}

function restoreText(text: string, schema: WireSchema): string {
  const whole = parseJson(text);
  const parsed = whole ?? parseJsonReply(text);
  // What is too deep is refused where the reply is read, which may ask for a repair.
  if (!parsed || isTooDeep(parsed.value, MAX_DEPTH + 1)) return text;
  const restored = schema.restore(parsed.value);
  return whole && isDeepStrictEqual(restored, whole.value) ? quoteLongNumbers(text) : JSON.stringify(restored);
}

export function finishReply(reply: AdapterReply, prepared: PreparedModelRequest): AssistantMessage {
  const { text, reasoning, usage, truncated, state } = reply;
  const { origin, replySchema } = prepared;
  const toolCalls = finishCalls(reply, prepared);
  return {
    role: 'assistant',
    text: replySchema && toolCalls.length === 0 && !truncated ? restoreText(text, replySchema) : text,
    toolCalls,
    model: origin.model,
    ...(reasoning && { reasoning }),
    ...(usage && { usage }),
    ...(truncated && { truncated }),
    ...(state !== undefined && { providerState: tagState(state, origin) }),
  };
}
