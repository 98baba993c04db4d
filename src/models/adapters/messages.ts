// Anthropic's Messages: the request.
import type Anthropic from '@anthropic-ai/sdk';
import { toJsonText } from '../../core/text.js';
import type { AssistantMessage, Attachment } from '../../prompt/messages.js';
import type { ToolChoice } from '../../prompt/request.js';
import type { AdapterMessage, AdapterRequest, ModelAdapter } from '../adapter.js';
import type { Dialect } from '../dialect.js';
import { resultContent, type ShownResult } from '../result-files.js';
import { exchange, withProviderOptions } from './exchange.js';
import { MessagesReader, type KeptThinking } from './messages-reply.js';
import { anthropicClient } from './sdk-clients.js';

type Block = Anthropic.ContentBlockParam;
type Body = Anthropic.MessageCreateParamsStreaming;

const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const THINKING_BUDGETS = { low: 1024, medium: 4096, high: 12_000 };
/** For an endpoint whose dialect names no default: the protocol requires a limit. */
const OUTPUT_LIMIT = 4096;
/** No model caches a prefix much shorter than this. */
const CACHEABLE_CHARACTERS = 2000;
const CACHE = { type: 'ephemeral' } as const;

function attachmentBlock(attachment: Attachment): Block {
  const source =
    'url' in attachment
      ? { type: 'url', url: attachment.url }
      : { type: 'base64', media_type: attachment.mediaType, data: attachment.data };
  return (
    attachment.type === 'image' ? { type: 'image', source } : { type: 'document', source, title: attachment.name }
  ) as Block;
}

function textBlocks(text: string): Block[] {
  return text ? [{ type: 'text', text }] : [];
}

function assistantBlocks({ text, toolCalls, providerState }: AssistantMessage): Block[] {
  const calls = toolCalls.map(({ id, name, args }): Block => {
    return { type: 'tool_use', id, name, input: JSON.parse(toJsonText(args)) as unknown };
  });
  const said = [...textBlocks(text), ...calls];
  const thinking = (providerState ?? []) as KeptThinking[];
  // A turn may not end in thinking.
  return said.flatMap((block, at) => [
    ...thinking.filter(({ before }) => Math.min(before, said.length - 1) === at).map((kept) => kept.block),
    block,
  ]);
}

function resultBlock(result: ShownResult): Block {
  const { text, attachments } = resultContent(result);
  const said = text.trim() ? text : '(empty)';
  return {
    type: 'tool_result',
    tool_use_id: result.callId,
    content: attachments.length > 0 ? [...textBlocks(said), ...attachments.map(attachmentBlock)] : said,
    ...(!result.result.ok && { is_error: true }),
  } as Block;
}

function blocksOf(message: AdapterMessage): Block[] {
  if (message.role === 'assistant') return assistantBlocks(message);
  if (message.role === 'user')
    return [...(message.attachments ?? []).map(attachmentBlock), ...textBlocks(message.text)];
  return message.results.map(resultBlock);
}

function turnsOf(messages: readonly AdapterMessage[]): Anthropic.MessageParam[] {
  const turns: { role: 'user' | 'assistant'; content: Block[] }[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}

function toolChoiceOf(choice: ToolChoice): Anthropic.ToolChoice {
  if (typeof choice === 'object') return { type: 'tool', name: choice.name };
  return { type: choice === 'required' ? 'any' : choice };
}

function thinkingOf({ params, messages }: AdapterRequest, dialect: Dialect, limit: number): Body['thinking'] {
  const { reasoning } = params;
  if (!reasoning) return undefined;
  if (reasoning === 'none') return { type: 'disabled' };
  if (dialect.reasoningControl !== 'budget') return { type: 'adaptive' };
  // These models cannot start to think in the middle of a tool loop that began without.
  const loop = messages.slice(messages.map(({ role }) => role).lastIndexOf('user'));
  const opening = loop.find((message) => message.role === 'assistant');
  const budget = Math.min(THINKING_BUDGETS[reasoning], Math.floor(limit * 0.75));
  if (budget < THINKING_BUDGETS.low || (opening && !opening.providerState)) return undefined;
  return { type: 'enabled', budget_tokens: budget };
}

/** A cache write costs extra, so only what is likely to be sent again is marked: long instructions, and a dialogue. */
function withCaching(body: Body, { system, tools, messages }: AdapterRequest): Body {
  const isLong = system !== '' && system.length + JSON.stringify(tools).length >= CACHEABLE_CHARACTERS;
  const goesOn = tools.length > 0 || messages.some(({ role }) => role === 'assistant');
  return {
    ...body,
    ...(isLong && { system: [{ type: 'text', text: system, cache_control: CACHE }] }),
    ...(goesOn && { cache_control: CACHE }),
  };
}

function messagesBody(request: AdapterRequest, dialect: Dialect): Body {
  const { model, system, messages, tools, format, params } = request;
  const { maxOutputTokens = OUTPUT_LIMIT, toolChoice, stopSequences = [] } = params;
  const thinking = thinkingOf(request, dialect, maxOutputTokens);
  const output = {
    ...(thinking?.type === 'adaptive' && { effort: params.reasoning as 'low' }),
    ...(typeof format === 'object' && { format: { type: 'json_schema' as const, schema: format.schema } }),
  };
  const sampling = { temperature: params.temperature, top_p: params.topP };
  const body: Body = {
    model,
    max_tokens: maxOutputTokens,
    ...(system && { system }),
    messages: turnsOf(messages),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => {
        return { name, description, input_schema: parameters as Anthropic.Tool.InputSchema };
      }),
    }),
    tool_choice: toolChoice && toolChoiceOf(toolChoice),
    thinking,
    ...(Object.keys(output).length > 0 && { output_config: output }),
    ...((!thinking || thinking.type === 'disabled') && sampling),
    ...(stopSequences.length > 0 && { stop_sequences: [...stopSequences] }),
    stream: true,
  };
  return dialect.promptCaching ? withCaching(body, request) : body;
}

export const messagesAdapter: ModelAdapter = {
  async complete(asked, context) {
    const { dialect, endpoint, signal } = context;
    const client = await anthropicClient(endpoint);
    // With thinking off there is no way to have stale blocks dropped, and no use for them.
    const dropsThinking = dialect.bindsThinking && asked.params.reasoning === 'none';
    const request = dropsThinking
      ? { ...asked, messages: asked.messages.map((message) => ({ ...message, providerState: undefined })) }
      : asked;
    const body = withProviderOptions(messagesBody(request, dialect), request, context);
    const headers: Record<string, string> = {};
    if (dialect.bindsThinking && !dropsThinking && request.messages.some((message) => 'providerState' in message)) {
      // Compression, a rewrite or other tools make earlier blocks stale. Anthropic knows which, and drops those.
      const binding = { block_binding: { prefix_mismatch_behavior: 'drop_block' } };
      body.thinking = { ...(body.thinking ?? { type: 'adaptive' }), ...binding };
      headers['anthropic-beta'] = [endpoint.headers['anthropic-beta'], BINDING_BETA].filter(Boolean).join();
    }
    const sent = client.messages.create(body, { signal, headers });
    return exchange(sent, (failures) => new MessagesReader(failures, context), context);
  },
};
