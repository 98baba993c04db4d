// Anthropic's Messages: the reply, streamed or whole.
import type Anthropic from '@anthropic-ai/sdk';
import { parseJson, type JsonObject } from '../../core/json.js';
import { bothUsages, type Usage } from '../../core/usage.js';
import type { AdapterContext, AdapterReply, AdapterToolCall } from '../adapter.js';
import { citationsOf } from './citations.js';
import { usageOf, type Failures, type ReplyReader } from './exchange.js';

/** A signed block or a hosted tool's, and its place among the turn's text and calls. */
export type KeptBlock = { block: JsonObject & { type: string }; before: number };

/** What the model has written of a turn, over all the requests that it took. */
export interface Turn {
  readonly blocks: readonly Anthropic.ContentBlock[];
  readonly usage: Usage | undefined;
  /** Where its code runs. */
  readonly container: string | undefined;
}

interface Outcome {
  readonly reply: AdapterReply;
  /** The provider has paused the turn, and wants it sent back. */
  readonly paused?: Turn;
}

type Ending = Partial<Pick<Anthropic.Message, 'stop_reason' | 'stop_details' | 'container'>>;

/** `json` is a call's arguments as they were streamed. */
type Block = Anthropic.ContentBlock & { json?: string };

/** A hosted call goes back to the provider as a block, with its arguments parsed. */
function withHostedInput(block: Block): Block {
  if (block.type === 'tool_use' || block.json === undefined) return block;
  const { json, ...rest } = block;
  return { ...rest, input: parseJson(json)?.value ?? {} } as Block;
}

export class MessagesReader implements ReplyReader<Outcome> {
  /** By index. */
  private readonly blocks = new Map<number, Block>();
  private readonly counts: Partial<Anthropic.Usage> = {};
  private ending: Ending = {};
  private hasEnded = false;
  private response: AdapterReply['response'];

  constructor(
    private readonly failures: Failures,
    private readonly context: AdapterContext,
    private readonly earlier: Turn | undefined,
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
    this.response = { id: message.id, model: message.model };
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
    } else if (block?.type === 'text' && delta.type === 'citations_delta') {
      block.citations = [...(block.citations ?? []), delta.citation];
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
    if (counts.input_tokens === undefined && counts.output_tokens === undefined) return this.earlier?.usage;
    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = counts;
    const own = usageOf({
      inputTokens: (counts.input_tokens ?? 0) + (read ?? 0) + (written ?? 0),
      outputTokens: counts.output_tokens,
      cachedInputTokens: read,
      cacheWriteTokens: written,
      reasoningTokens: counts.output_tokens_details?.thinking_tokens,
    });
    return bothUsages(this.earlier?.usage, own);
  }

  finish(): Outcome | undefined {
    if (!this.hasEnded) return undefined;
    const { failures } = this;
    const { stop_reason: reason, stop_details: details } = this.ending;
    const usage = this.usage();
    if (reason === 'refusal') throw failures.refusal(details?.explanation, usage);
    if (reason === 'model_context_window_exceeded') throw failures.overflow(usage);
    if (reason === 'schema_enforcement_failed')
      throw failures.passing('The provider could not hold the reply to its schema', usage);

    let text = '';
    const toolCalls: AdapterToolCall[] = [];
    const kept: KeptBlock[] = [];
    const thoughts: string[] = [];
    const blocks = [...(this.earlier?.blocks ?? []), ...this.blocks.values()].map(withHostedInput);
    for (const block of blocks) {
      const before = toolCalls.length + (text.trim() ? 1 : 0);
      if (block.type === 'text') text += block.text;
      if (block.type === 'tool_use')
        toolCalls.push({ id: block.id, name: block.name, arguments: block.json || JSON.stringify(block.input ?? {}) });
      if (!['text', 'tool_use', 'thinking'].includes(block.type))
        kept.push({ before, block: block as unknown as KeptBlock['block'] });
      if (block.type !== 'thinking') continue;
      const { type, thinking, signature } = block;
      if (thinking) thoughts.push(thinking);
      if (signature) kept.push({ before, block: { type, thinking, signature } });
    }
    const truncated = reason === 'max_tokens' || (reason === 'pause_turn' && toolCalls.length === 0);
    const reply = {
      text,
      toolCalls,
      reasoning: thoughts.join('\n\n'),
      citations: citationsOf(blocks.flatMap((block) => (block.type === 'text' && block.citations) || [])),
      response: this.response,
      usage,
      truncated,
      // A hosted call that was left without its result would have the next request refused.
      state: kept.length > 0 && !(truncated && kept.some(({ block }) => 'input' in block)) ? kept : undefined,
    };
    const container = this.ending.container?.id ?? this.earlier?.container;
    return {
      reply,
      paused: reason === 'pause_turn' && toolCalls.length === 0 ? { blocks, usage, container } : undefined,
    };
  }
}
