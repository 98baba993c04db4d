// Chat Completions: the request.
import type OpenAI from 'openai';
import { toJsonText } from '../../core/text.js';
import type { AssistantMessage, UserMessage } from '../../prompt/messages.js';
import { resultText } from '../../prompt/pair-calls.js';
import type { AdapterMessage, AdapterRequest, ModelAdapter } from '../adapter.js';
import type { Dialect } from '../dialect.js';
import { CACHE_MARK, worthCaching } from './cache-marks.js';
import { attachmentPart } from './chat-attachments.js';
import { ChatReader, type ChatState } from './chat-reply.js';
import { exchange, withProviderOptions } from './exchange.js';
import { openAiClient } from './sdk-clients.js';

type ChatMessage = OpenAI.ChatCompletionMessageParam;

function userContent(
  { text, attachments }: UserMessage,
  dialect: Dialect,
): OpenAI.ChatCompletionUserMessageParam['content'] {
  if (!attachments) return text;
  const parts = attachments.map((attachment) => attachmentPart(attachment, dialect));
  return text ? [{ type: 'text', text }, ...parts] : parts;
}

function assistantMessage(message: AssistantMessage, dialect: Dialect): OpenAI.ChatCompletionAssistantMessageParam {
  const { reasoningField, details, extra, callExtras = [] } = (message.providerState ?? {}) as ChatState;
  const { reasoningPlaceholder, signaturePlaceholder } = dialect;
  const firstExtra = signaturePlaceholder && (extra ?? { google: { thought_signature: signaturePlaceholder } });
  const calls = message.toolCalls.map(({ id, name, args }, at) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: toJsonText(args) },
    extra_content: callExtras[at] ?? (at === 0 ? firstExtra : undefined),
  }));
  const reasoning = {
    reasoning_content: reasoningPlaceholder,
    ...(reasoningField && message.reasoning && { [reasoningField]: message.reasoning }),
    reasoning_details: details,
    extra_content: extra,
  };
  return { role: 'assistant', content: message.text, ...(calls.length > 0 && { tool_calls: calls }), ...reasoning };
}

function chatMessages(message: AdapterMessage, dialect: Dialect): ChatMessage[] {
  if (message.role === 'user') return [{ role: 'user', content: userContent(message, dialect) }];
  if (message.role === 'assistant') return [assistantMessage(message, dialect)];
  return message.results.map((result) => ({ role: 'tool', tool_call_id: result.callId, content: resultText(result) }));
}

/** OpenRouter passes a mark on to Claude only from a part of a message. */
function withCaching(messages: readonly ChatMessage[], request: AdapterRequest): ChatMessage[] {
  const { instructions, whole } = worthCaching(request);
  return messages.map((message, at) => {
    const { role, content } = message;
    if (!content || !(role === 'system' ? instructions : whole && at === messages.length - 1)) return message;
    const parts: object[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    return { ...message, content: parts.with(-1, { ...parts.at(-1), ...CACHE_MARK }) } as ChatMessage;
  });
}

function reasoningFields({ params: { reasoning: effort } }: AdapterRequest, { reasoningControl }: Dialect): object {
  if (!effort) return {};
  if (reasoningControl === 'object') return { reasoning: { effort } };
  if (reasoningControl !== 'switch') return { reasoning_effort: effort };
  return effort === 'none'
    ? { thinking: { type: 'disabled' } }
    : { thinking: { type: 'enabled' }, reasoning_effort: effort };
}

function chatBody(request: AdapterRequest, dialect: Dialect): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, system, messages, tools, format, params } = request;
  const { toolChoice, stopSequences = [] } = params;
  const turns = [
    ...(system ? [{ role: 'system' as const, content: system }] : []),
    ...messages.flatMap((message) => chatMessages(message, dialect)),
  ];
  return {
    model,
    messages: dialect.promptCaching ? withCaching(turns, request) : turns,
    ...(tools.length > 0 && {
      tools: tools.map(({ strict, ...tool }) => ({
        type: 'function',
        function: { ...tool, ...(strict && { strict }) },
      })),
    }),
    tool_choice: typeof toolChoice === 'object' ? { type: 'function', function: toolChoice } : toolChoice,
    response_format:
      format === 'json' ? { type: 'json_object' } : format && { type: 'json_schema', json_schema: format },
    temperature: params.temperature,
    top_p: params.topP,
    ...(stopSequences.length > 0 && { stop: [...stopSequences] }),
    [dialect.outputLimitField ?? 'max_tokens']: params.maxOutputTokens,
    ...reasoningFields(request, dialect),
    stream: true,
    stream_options: { include_usage: true },
  };
}

export const chatAdapter: ModelAdapter = {
  async complete(request, context) {
    const client = await openAiClient(context.endpoint);
    const body = withProviderOptions(chatBody(request, context.dialect), request, context);
    const sent = client.chat.completions.create(body, { signal: context.signal });
    return exchange(sent, (failures) => new ChatReader(failures, context, request.params.maxOutputTokens), context);
  },
};
