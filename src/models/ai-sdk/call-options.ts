// A request as a language model of the AI SDK takes it, in versions 3 and 4 of its specification.
import type { Json } from '../../core/json.js';
import { toJsonText } from '../../core/text.js';
import type { AssistantMessage, Attachment, ToolResult } from '../../prompt/messages.js';
import { resultText } from '../../prompt/pair-calls.js';
import type { AdapterMessage, AdapterRequest } from '../adapter.js';

export type Version = 'v3' | 'v4';

/** The metadata that came with a reply's parts, such as signatures, which goes back as their `providerOptions`. */
export type SdkState = {
  reasoning: { text: string; providerOptions: Json }[];
  text?: Json;
  /** By the call's place in the reply. */
  calls: Json[];
};

function fileData(attachment: Attachment, version: Version): unknown {
  if (version === 'v3') return 'url' in attachment ? new URL(attachment.url) : attachment.data;
  return 'url' in attachment ? { type: 'url', url: new URL(attachment.url) } : { type: 'data', data: attachment.data };
}

function filePart(attachment: Attachment, version: Version): object {
  const { type, name, mediaType = type === 'image' ? 'image/*' : 'application/pdf' } = attachment;
  return { type: 'file', data: fileData(attachment, version), mediaType, filename: name };
}

function assistantParts({ text, toolCalls, providerState }: AssistantMessage): object[] {
  const { reasoning = [], text: ofText, calls = [] } = (providerState ?? {}) as Partial<SdkState>;
  return [
    ...reasoning.map((part) => ({ type: 'reasoning', ...part })),
    ...(text ? [{ type: 'text', text, providerOptions: ofText }] : []),
    ...toolCalls.map(({ id, name, args }, at) => ({
      type: 'tool-call',
      toolCallId: id,
      toolName: name,
      input: JSON.parse(toJsonText(args)) as unknown,
      providerOptions: calls[at] ?? undefined,
    })),
  ];
}

function resultPart(result: ToolResult): object {
  const text = resultText(result);
  const output = { type: result.result.ok ? 'text' : 'error-text', value: text.trim() ? text : '(empty)' };
  return { type: 'tool-result', toolCallId: result.callId, toolName: result.name, output };
}

function partsOf(message: AdapterMessage, version: Version): object[] {
  if (message.role === 'assistant') return assistantParts(message);
  if (message.role === 'tool') return message.results.map(resultPart);
  const { text, attachments = [] } = message;
  return [...(text ? [{ type: 'text', text }] : []), ...attachments.map((file) => filePart(file, version))];
}

export function callOptions(request: AdapterRequest, version: Version): object {
  const { system, messages, tools, format, params } = request;
  const { toolChoice, ...settings } = params;
  return {
    // The SDK has the same names for all of these.
    ...settings,
    prompt: [
      ...(system ? [{ role: 'system', content: system }] : []),
      ...messages.map((message) => ({ role: message.role, content: partsOf(message, version) })),
    ],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters, strict }) => {
        return { type: 'function', name, description, inputSchema: parameters, ...(strict && { strict }) };
      }),
      toolChoice:
        typeof toolChoice === 'object' ? { type: 'tool', toolName: toolChoice.name } : { type: toolChoice ?? 'auto' },
    }),
    responseFormat: format && { type: 'json', ...(format !== 'json' && { name: format.name, schema: format.schema }) },
  };
}
