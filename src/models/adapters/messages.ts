// Anthropic's Messages: the request.
import type Anthropic from '@anthropic-ai/sdk';
import { toJsonText } from '../../core/text.js';
import type { AssistantMessage, Attachment } from '../../prompt/messages.js';
import type { ToolChoice } from '../../prompt/request.js';
import type { AdapterMessage, AdapterRequest, ModelAdapter } from '../adapter.js';
import type { Dialect } from '../dialect.js';
import { resultContent, type ShownResult } from '../result-files.js';
import { CACHE_MARK, worthCaching } from './cache-marks.js';
import { exchange, withProviderOptions } from './exchange.js';
import { MessagesReader, type KeptBlock, type Turn } from './messages-reply.js';
import { anthropicClient } from './sdk-clients.js';

type Block = Anthropic.ContentBlockParam;
type Body = Anthropic.MessageCreateParamsStreaming;

const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const THINKING_BUDGETS = { low: 1024, medium: 4096, high: 12_000 };
/** For an endpoint whose dialect names no default: the protocol requires a limit. */
const OUTPUT_LIMIT = 4096;
/** How often a turn that a hosted tool has paused is taken up again. After that it counts as cut off. */
const MAX_PAUSES = 10;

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
  const keptBlocks = (providerState ?? []) as KeptBlock[];
  // A turn may not end in thinking.
  return said.flatMap((block, at) => [
    ...keptBlocks
      .filter(({ before }) => Math.min(before, said.length - 1) === at)
      .map((kept) => kept.block as unknown as Block),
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
  if (reasoning === 'none') return { type: dialect.reasoningOff === 'between_tools' ? 'between_tools' : 'disabled' };
  // The newest models think unasked, write their notes between calls as thinking, and leave its text out by default.
  if (!reasoning) return dialect.reasoningSummary ? { type: 'adaptive', display: 'summarized' } : undefined;
  if (dialect.reasoningControl !== 'budget')
    return { type: 'adaptive', ...(dialect.reasoningSummary !== false && { display: 'summarized' }) };
  // These models cannot start to think in the middle of a tool loop that began without.
  const loop = messages.slice(messages.map(({ role }) => role).lastIndexOf('user'));
  const opening = loop.find((message) => message.role === 'assistant');
  const budget = Math.min(THINKING_BUDGETS[reasoning], Math.floor(limit * 0.75));
  if (budget < THINKING_BUDGETS.low || (opening && !opening.providerState)) return undefined;
  return { type: 'enabled', budget_tokens: budget };
}

function withCaching(body: Body, request: AdapterRequest): Body {
  const { instructions, whole } = worthCaching(request);
  return {
    ...body,
    ...(instructions && { system: [{ type: 'text', text: request.system, ...CACHE_MARK }] }),
    ...(whole && CACHE_MARK),
  };
}

function messagesBody(request: AdapterRequest, dialect: Dialect): Body {
  const { model, system, messages, tools, format, params } = request;
  const { maxOutputTokens = OUTPUT_LIMIT, toolChoice, stopSequences = [] } = params;
  const thinking = thinkingOf(request, dialect, maxOutputTokens);
  const output = {
    ...(thinking?.type === 'adaptive' && params.reasoning && { effort: params.reasoning as 'low' }),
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
    ...((!thinking || !params.reasoning || params.reasoning === 'none') && sampling),
    ...(stopSequences.length > 0 && { stop_sequences: [...stopSequences] }),
    stream: true,
  };
  return dialect.promptCaching ? withCaching(body, request) : body;
}

/** A paused turn goes back as it came, and the model takes it up. */
function goingOn(body: Body, { blocks, container }: Turn): Body {
  const content = blocks.filter((block) => block.type !== 'text' || block.text.trim()) as Block[];
  return { ...body, ...(container && { container }), messages: [...body.messages, { role: 'assistant', content }] };
}

function withKeptBlocks(request: AdapterRequest, keeps: (kept: KeptBlock) => boolean): AdapterRequest {
  const messages = request.messages.map((message) => {
    if (message.role !== 'assistant') return message;
    const { providerState, ...rest } = message;
    const kept = ((providerState ?? []) as KeptBlock[]).filter(keeps);
    return kept.length > 0 ? { ...rest, providerState: kept } : rest;
  });
  return { ...request, messages };
}

export const messagesAdapter: ModelAdapter = {
  async complete(asked, context) {
    const { dialect, endpoint, signal } = context;
    const client = await anthropicClient(endpoint);
    // With thinking off there is no way to have stale blocks dropped, and no use for them.
    const dropsThinking = dialect.bindsThinking && asked.params.reasoning === 'none';
    // The blocks of a hosted tool are valid only in a request that offers it.
    const { tools, mcp_servers: servers } = asked.params.providerOptions?.[endpoint.prefix] ?? {};
    const hasHosted = Boolean(tools ?? servers);
    const request = withKeptBlocks(asked, ({ block }) =>
      block.type.endsWith('thinking') ? !dropsThinking : hasHosted,
    );
    const body = withProviderOptions(messagesBody(request, dialect), request, context);
    const headers: Record<string, string> = {};
    if (dialect.bindsThinking && !dropsThinking && request.messages.some((message) => 'providerState' in message)) {
      // Compression, a rewrite or other tools make earlier blocks stale. Anthropic knows which, and drops those.
      const binding = { block_binding: { prefix_mismatch_behavior: 'drop_block' } };
      body.thinking = { ...(body.thinking ?? { type: 'adaptive' }), ...binding };
      headers['anthropic-beta'] = [endpoint.headers['anthropic-beta'], BINDING_BETA].filter(Boolean).join();
    }
    let soFar: Turn | undefined;
    for (let pauses = 0; ; pauses++) {
      // The SDK leaves a listener on each signal that it is given.
      const options = { signal: soFar ? AbortSignal.any([signal]) : signal, headers };
      const sent = client.messages.create(soFar ? goingOn(body, soFar) : body, options);
      const { reply, paused } = await exchange(
        sent,
        (failures) => new MessagesReader(failures, context, soFar),
        context,
      );
      if (!paused || pauses === MAX_PAUSES) return reply;
      soFar = paused;
    }
  },
};
