// Anthropic's Messages: the reply, streamed or whole.
import type Anthropic from '@anthropic-ai/sdk';
import type { Usage } from '../../core/usage.js';
import type { AdapterContext, AdapterReply, AdapterToolCall } from '../adapter.js';
import { usageOf, type Failures, type ReplyReader } from './exchange.js';

/** A signed block, and its place among the turn's text and calls. */
export type KeptThinking = {
  block: { type: 'thinking'; thinking: string; signature: string } | { type: 'redacted_thinking'; data: string };
  before: number;
};

type Ending = Partial<Pick<Anthropic.Message, 'stop_reason' | 'stop_details'>>;

export class MessagesReader implements ReplyReader<AdapterReply> {
  /** By index. `json` is a call's arguments as they were streamed. */
  private readonly blocks = new Map<number, Anthropic.ContentBlock & { json?: string }>();
  private readonly counts: Partial<Anthropic.Usage> = {};
  private ending: Ending = {};
  private hasEnded = false;

  constructor(
    private readonly failures: Failures,
    private readonly context: AdapterContext,
  ) {}

  take(data: object, isWhole: boolean): boolean {
    const { type, error, content } = data as { type?: string; error?: unknown; content?: unknown };
    if (error || type === 'error' || (isWhole && !content)) throw this.failures.reported(data, this.usage());
    const event = data as Anthropic.RawMessageStreamEvent;
    if (isWhole) this.begin(data as Anthropic.Message);
    else if (event.type === 'message_start') this.begin(event.message);
    else if (event.type === 'content_block_start') this.open(event.index, event.content_block);
    else if (event.type === 'content_block_delta') this.extend(event);
    else if (event.type === 'message_delta') this.update(event.delta, event.usage);
    this.hasEnded = isWhole || event.type === 'message_stop';
    return this.hasEnded;
  }

  private begin(message: Anthropic.Message): void {
    for (const [index, block] of (message.content ?? []).entries()) this.open(index, block);
    this.update(message, message.usage);
  }

  /** Counts are cumulative, and null where they have not changed. */
  private update(ending: Ending, counts: object | undefined): void {
    if (ending.stop_reason) this.ending = ending;
    Object.assign(this.counts, Object.fromEntries(Object.entries(counts ?? {}).filter(([, count]) => count !== null)));
    this.context.onUsage?.(this.usage());
  }

  private open(index: number, block: Anthropic.ContentBlock): void {
    this.blocks.set(index, block);
    if (block.type === 'text') this.context.onDelta({ type: 'textDelta', text: block.text });
    if (block.type === 'thinking') this.context.onDelta({ type: 'reasoningDelta', text: block.thinking });
  }

  private extend({ index, delta }: Anthropic.RawContentBlockDeltaEvent): void {
    const block = this.blocks.get(index);
    if (block?.type === 'text' && delta.type === 'text_delta') {
      block.text += delta.text;
      this.context.onDelta({ type: 'textDelta', text: delta.text });
    } else if (block?.type === 'thinking' && delta.type === 'thinking_delta') {
      block.thinking += delta.thinking;
      this.context.onDelta({ type: 'reasoningDelta', text: delta.thinking });
    } else if (block?.type === 'thinking' && delta.type === 'signature_delta') {
      block.signature = (block.signature ?? '') + delta.signature;
    } else if (block && delta.type === 'input_json_delta') {
      block.json = (block.json ?? '') + delta.partial_json;
    }
  }

  private usage(): Usage | undefined {
    const { counts } = this;
    if (counts.input_tokens === undefined && counts.output_tokens === undefined) return undefined;
    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = counts;
    return usageOf({
      inputTokens: (counts.input_tokens ?? 0) + (read ?? 0) + (written ?? 0),
      outputTokens: counts.output_tokens,
      cachedInputTokens: read,
      cacheWriteTokens: written,
      reasoningTokens: counts.output_tokens_details?.thinking_tokens,
    });
  }

  finish(): AdapterReply | undefined {
    if (!this.hasEnded) return undefined;
    const { failures } = this;
    const { stop_reason: reason, stop_details: details } = this.ending;
    const usage = this.usage();
    if (reason === 'refusal') throw failures.refusal(details?.explanation, usage);
    if (reason === 'model_context_window_exceeded')
      throw failures.final(
        'ContextLengthExceeded',
        "The reply filled the model's context. Compress the history",
        usage,
      );
    if (reason === 'schema_enforcement_failed')
      throw failures.passing('The provider could not hold the reply to its schema', usage);

    let text = '';
    const toolCalls: AdapterToolCall[] = [];
    const kept: KeptThinking[] = [];
    const thoughts: string[] = [];
    for (const block of this.blocks.values()) {
      const before = toolCalls.length + (text.trim() ? 1 : 0);
      if (block.type === 'text') text += block.text;
      if (block.type === 'tool_use')
        toolCalls.push({ id: block.id, name: block.name, arguments: block.json || JSON.stringify(block.input ?? {}) });
      if (block.type === 'redacted_thinking') kept.push({ before, block: { type: block.type, data: block.data } });
      if (block.type !== 'thinking') continue;
      const { type, thinking, signature } = block;
      if (thinking) thoughts.push(thinking);
      if (signature) kept.push({ before, block: { type, thinking, signature } });
    }
    return {
      text,
      toolCalls,
      reasoning: thoughts.join('\n\n'),
      usage,
      truncated: reason === 'max_tokens' || reason === 'pause_turn',
      state: kept.length > 0 ? kept : undefined,
    };
  }
}
