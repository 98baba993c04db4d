// Chat Completions: the request.
import type OpenAI from 'openai';
import { toJsonText } from '../../core/text.js';
import type { AssistantMessage, Attachment, UserMessage } from '../../prompt/messages.js';
import { resultText } from '../../prompt/pair-calls.js';
import type { AdapterMessage, AdapterRequest, ModelAdapter } from '../adapter.js';
import type { Dialect } from '../dialect.js';
import { ChatReader, type ChatState } from './chat-reply.js';
import { exchange, withProviderOptions } from './exchange.js';
import { openAiClient } from './sdk-clients.js';

function userContent({ text, attachments }: UserMessage): OpenAI.ChatCompletionUserMessageParam['content'] {
  if (!attachments) return text;
  const parts = attachments.map((attachment): OpenAI.ChatCompletionContentPart => {
    const url = attachmentUrl(attachment);
    return attachment.type === 'image'
      ? { type: 'image_url', image_url: { url } }
      : { type: 'file', file: { filename: fileName(attachment), file_data: url } };
  });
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

function chatMessages(message: AdapterMessage, dialect: Dialect): OpenAI.ChatCompletionMessageParam[] {
  if (message.role === 'user') return [{ role: 'user', content: userContent(message) }];
  if (message.role === 'assistant') return [assistantMessage(message, dialect)];
  return message.results.map((result) => ({ role: 'tool', tool_call_id: result.callId, content: resultText(result) }));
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
  return {
    model,
    messages: [
      ...(system ? [{ role: 'system' as const, content: system }] : []),
      ...messages.flatMap((message) => chatMessages(message, dialect)),
    ],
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
    return exchange(sent, (failures) => new ChatReader(failures, context), context);
  },
};

/** Where an attachment is, as a data URL if it is given whole. */
export function attachmentUrl(attachment: Attachment): string {
  return 'url' in attachment ? attachment.url : `data:${attachment.mediaType};base64,${attachment.data}`;
}

/** OpenAI wants a name for each file, and reads its type from the extension. */
export function fileName({ name, mediaType = 'application/pdf' }: Attachment): string {
  return name ?? `file.${mediaType.split('/').at(-1)}`;
}
