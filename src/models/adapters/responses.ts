// Responses: the request. Nothing is stored at OpenAI, so reasoning travels encrypted with the prompt.
import type { Responses } from 'openai/resources/responses/responses';
import { toJsonText } from '../../core/text.js';
import type { AssistantMessage, Attachment, ToolCall, UserMessage } from '../../prompt/messages.js';
import type { AdapterMessage, AdapterRequest, ModelAdapter } from '../adapter.js';
import type { Dialect, FullDialect } from '../dialect.js';
import { resultContent } from '../result-files.js';
import { attachmentUrl, fileName } from './chat-attachments.js';
import { exchange, withProviderOptions } from './exchange.js';
import { ResponsesReader, type KeptItem } from './responses-reply.js';
import { openAiClient } from './sdk-clients.js';

type Item = Responses.ResponseInputItem;

function attachmentPart(attachment: Attachment): Responses.ResponseInputImage | Responses.ResponseInputFile {
  const url = attachmentUrl(attachment);
  if (attachment.type === 'image') return { type: 'input_image', image_url: url, detail: 'auto' };
  return 'url' in attachment
    ? { type: 'input_file', file_url: url }
    : { type: 'input_file', filename: fileName(attachment), file_data: url };
}

function contentOf({ text, attachments = [] }: Omit<UserMessage, 'role'>): string | Responses.ResponseInputContent[] {
  if (attachments.length === 0) return text;
  return [...(text ? [{ type: 'input_text' as const, text }] : []), ...attachments.map(attachmentPart)];
}

function callItem({ id, name, args }: ToolCall, itemId?: string): Item {
  return { type: 'function_call', id: itemId, call_id: id, name, arguments: toJsonText(args) };
}

/** The turn as the model wrote it, unless a rewrite has taken away an item that its reasoning leads to. */
function originalItems({ text, toolCalls, providerState }: AssistantMessage): Item[] | undefined {
  // An Azure run may hold the state of Chat Completions, which is no list.
  const kept = (Array.isArray(providerState) ? providerState : []) as KeptItem[];
  const calls = kept.filter((item) => item.type === 'function_call');
  const texts = kept.filter((item) => item.type === 'message');
  if (kept.length === 0 || calls.length !== toolCalls.length || texts.length > 0 !== (text !== '')) return undefined;
  let read = 0;
  return kept.map((item): Item => {
    if (item.type === 'reasoning') return item;
    if (item.type === 'hosted') return item.item as unknown as Item;
    if (item.type === 'function_call') return callItem(toolCalls[calls.indexOf(item)] as ToolCall, item.id);
    const { length, ...message } = item;
    const part = text.slice(read, item === texts.at(-1) ? undefined : read + length);
    read += length;
    const content = [{ type: 'output_text' as const, text: part.toWellFormed(), annotations: [] }];
    return { ...message, role: 'assistant', status: 'completed' as const, content };
  });
}

function inputItems(message: AdapterMessage): Item[] {
  if (message.role === 'user') return [{ role: 'user', content: contentOf(message) }];
  if (message.role === 'tool') {
    return message.results.map((result) => ({
      type: 'function_call_output',
      call_id: result.callId,
      output: contentOf(resultContent(result)),
    }));
  }
  const said: Item[] = message.text ? [{ type: 'message', role: 'assistant', content: message.text }] : [];
  return originalItems(message) ?? [...said, ...message.toolCalls.map((call) => callItem(call))];
}

function responsesBody(request: AdapterRequest, dialect: Dialect): Responses.ResponseCreateParamsStreaming {
  const { model, system, messages, tools, format, params } = request;
  const { toolChoice, reasoning } = params;
  const summary = reasoning !== 'none' && (dialect.reasoningSummary ?? reasoning !== undefined) ? 'auto' : undefined;
  return {
    model,
    input: [...(system ? [{ role: 'system' as const, content: system }] : []), ...messages.flatMap(inputItems)],
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', ...tool })) }),
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', name: toolChoice.name } : toolChoice,
    text: format && { format: format === 'json' ? { type: 'json_object' } : { type: 'json_schema', ...format } },
    temperature: params.temperature,
    top_p: params.topP,
    max_output_tokens: params.maxOutputTokens,
    reasoning: (reasoning ?? summary) && { effort: reasoning, summary },
    ...(dialect.reasoningState !== false && { include: ['reasoning.encrypted_content'] }),
    store: false,
    stream: true,
  };
}

export const responsesAdapter: ModelAdapter = {
  async complete(request, context) {
    const client = await openAiClient(context.endpoint);
    const body = withProviderOptions(responsesBody(request, context.dialect), request, context);
    const sent = client.responses.create(body, { signal: context.signal });
    const reply = await exchange(sent, (failures) => new ResponsesReader(failures, context), context);
    // The protocol has no stop sequences.
    const stops = (request.params.stopSequences ?? []).map((stop) => (stop ? reply.text.indexOf(stop) : -1));
    const { hidesCutOff }: FullDialect = context.dialect;
    const isAtLimit = hidesCutOff && reply.usage !== undefined && reply.usage.outputTokens === body.max_output_tokens;
    return {
      ...reply,
      text: reply.text.slice(0, Math.min(...stops.filter((at) => at >= 0))),
      truncated: reply.truncated || isAtLimit,
    };
  },
};
