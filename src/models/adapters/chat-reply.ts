// Chat Completions: the reply, streamed or whole, with the fields that other servers have added.
import { parseJson, type Json, type JsonObject } from '../../core/json.js';
import type { Usage } from '../../core/usage.js';
import type { AdapterContext, AdapterReply, AdapterToolCall } from '../adapter.js';
import type { FullDialect } from '../dialect.js';
import { citationsOf, type Source } from './citations.js';
import { usageOf, type Failures, type ReplyReader } from './exchange.js';

/** One of OpenRouter's `reasoning_details`. */
type Detail = JsonObject & { type?: string; index?: number; text?: string; summary?: string };

export type ChatState = {
  /** The field in which the message's `reasoning` came, and goes back. */
  reasoningField?: 'reasoning_content' | 'reasoning';
  details?: Detail[];
  /** Gemini's signatures: the message's, and each call's. */
  extra?: Json;
  callExtras?: Json[];
};

interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
  cost?: number | null;
  /** The model's host bills the caller's own key, and `cost` is only OpenRouter's fee. */
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

interface ChatMessage {
  content?: string | { type: string; text?: string }[] | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: Detail[] | null;
  extra_content?: Json;
  annotations?: { url_citation?: Source }[] | null;
  tool_calls?: CallDelta[] | null;
}

interface ChatChunk {
  id?: string;
  model?: string;
  type?: string;
  object?: string;
  error?: unknown;
  usage?: ChatUsage | null;
  choices?: { index?: number; delta?: ChatMessage; message?: ChatMessage; finish_reason?: string; error?: unknown }[];
}

const PASSING_FAILURES = ['error', 'insufficient_system_resource', 'abort', 'network_error'];
const BLOCKED = /^(content_filter|safety|prohibited_content|blocklist|spii|recitation|sensitive|guardrail)/i;

function chatUsage(usage: ChatUsage, { countsThinkingApart, reportsCost }: FullDialect): Usage {
  const { prompt_tokens: input = 0, completion_tokens: output = 0, total_tokens: total = 0 } = usage;
  const thinking = countsThinkingApart ? Math.max(0, total - input - output) : 0;
  const counts = usageOf({
    inputTokens: input,
    outputTokens: output + thinking,
    cachedInputTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens,
    reasoningTokens: thinking || usage.completion_tokens_details?.reasoning_tokens,
  });
  if (!reportsCost || typeof usage.cost !== 'number') return counts;
  return { ...counts, cost: usage.cost + ((usage.is_byok && usage.cost_details?.upstream_inference_cost) || 0) };
}

/** A streamed detail comes in pieces, and is valid only when they are joined. */
function addDetail(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = (['text', 'summary'] as const).find((name) => piece.type === `reasoning.${name}`);
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || last.signature) {
    details.push(piece);
    return;
  }
  const given = Object.entries(piece).filter(([, value]) => value);
  Object.assign(last, Object.fromEntries(given), { [field]: (last[field] ?? '') + (piece[field] ?? '') });
}

export class ChatReader implements ReplyReader<AdapterReply> {
  private text = '';
  private reasoning = '';
  private refusal = '';
  private readonly calls: ChatCall[] = [];
  private readonly state: ChatState = {};
  private usage: Usage | undefined;
  private finishReason: string | undefined;
  private readonly sources: Source[] = [];
  private response: AdapterReply['response'];
  /** The latest chunk had the usage and nothing else, as only a reply's last has. */
  private endsInUsage = false;

  constructor(
    private readonly failures: Failures,
    private readonly context: AdapterContext,
    private readonly outputLimit: number | undefined,
  ) {}

  take(data: object, isWhole: boolean): boolean {
    const chunk = [data].flat()[0] as ChatChunk | undefined;
    if (chunk?.usage) this.usage = chatUsage(chunk.usage, this.context.dialect);
    if (chunk?.id) this.response = { id: chunk.id, model: chunk.model };
    this.context.onUsage?.(this.usage);
    const choice = chunk?.choices?.find(({ index }) => !index);
    if (choice?.error) throw this.failures.reported({ ...chunk, error: choice.error }, this.usage);
    if (chunk?.error || [chunk?.type, chunk?.object].includes('error') || (isWhole && !choice))
      throw this.failures.reported(data, this.usage);
    this.endsInUsage = !choice && Boolean(chunk?.usage);
    if (!choice) return false;
    this.add((isWhole ? choice.message : (choice.delta ?? choice.message)) ?? {}, isWhole);
    // A later `stop` must not hide an earlier `length`.
    if (!this.finishReason || this.finishReason === 'stop' || this.finishReason === 'tool_calls')
      this.finishReason = choice.finish_reason || (isWhole ? 'stop' : this.finishReason);
    return false;
  }

  private add(message: ChatMessage, isWhole: boolean): void {
    const { state, context } = this;
    const field = message.reasoning_content ? 'reasoning_content' : 'reasoning';
    const reasoning = message[field];
    if (reasoning && typeof reasoning === 'string') {
      state.reasoningField = field;
      this.reasoning += reasoning;
      context.onDelta({ type: 'reasoningDelta', text: reasoning });
    }
    const { content } = message;
    const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
    this.text += text;
    context.onDelta({ type: 'textDelta', text });
    this.refusal += message.refusal ?? '';
    this.sources.push(...(message.annotations ?? []).flatMap((note) => note.url_citation ?? []));
    if (message.extra_content) state.extra = message.extra_content;
    for (const detail of message.reasoning_details ?? []) {
      state.details ??= [];
      if (isWhole) state.details.push(detail);
      else addDetail(state.details, detail);
    }
    for (const delta of message.tool_calls ?? []) {
      if (isWhole) this.calls.push(chatCall(delta));
      else addCallDelta(this.calls, delta);
    }
  }

  /** Some gateways never give a reason. A stream that was cut off has neither its usage nor `[DONE]`. */
  private impliedReason(isClosed: boolean): string | undefined {
    const { text, refusal, calls, usage, outputLimit } = this;
    if (!(isClosed || this.endsInUsage) || !(text || refusal || calls.length > 0)) return undefined;
    const isAtLimit = usage !== undefined && usage.outputTokens === outputLimit;
    return isAtLimit || calls.some((call) => !parseJson(call.arguments)) ? 'length' : 'stop';
  }

  finish(isClosed: boolean): AdapterReply | undefined {
    const { text, reasoning, refusal, calls, usage, failures } = this;
    const finishReason = this.finishReason ?? this.impliedReason(isClosed);
    if (!finishReason) return undefined;
    if (BLOCKED.test(finishReason)) throw failures.filtered(usage);
    if (refusal || finishReason === 'refusal') throw failures.refusal(refusal, usage);
    if (finishReason === 'model_context_window_exceeded') throw failures.reported(finishReason, usage);
    if (PASSING_FAILURES.includes(finishReason) || /malformed_function_call/i.test(finishReason))
      throw failures.passing(`The provider broke off the reply: ${finishReason}`, usage);
    const state = { ...this.state };
    if (calls.some((call) => call.extra)) state.callExtras = calls.map((call) => call.extra ?? null);
    return {
      text,
      reasoning,
      toolCalls: calls,
      citations: citationsOf(this.sources),
      response: this.response,
      usage,
      truncated: /length|max_tokens/i.test(finishReason),
      state: Object.keys(state).length > 0 ? state : undefined,
    };
  }
}

interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: Json } | null;
  extra_content?: Json;
}

interface ChatCall extends AdapterToolCall {
  index?: number;
  /** Gemini's signature. */
  extra?: Json;
  /** Its name came again after its arguments were whole: an echo, or the start of another call. */
  namedAgain?: boolean;
}

function chatCall({ index, id, function: called, extra_content: extra }: CallDelta): ChatCall {
  const written = called?.arguments ?? '';
  return {
    index: index ?? undefined,
    id: id?.trim() ? id : undefined,
    name: called?.name ?? '',
    arguments: typeof written === 'string' ? written : JSON.stringify(written),
    extra: extra ?? undefined,
  };
}

function isAnotherCall(call: ChatCall, piece: ChatCall): boolean {
  if (!piece.name || !call.name) return false;
  return piece.name !== call.name || (piece.id !== undefined && call.id !== undefined && piece.id !== call.id);
}

/** A delta's index and id may each be missing, blank or the same for every call. */
function addCallDelta(calls: ChatCall[], delta: CallDelta): void {
  const piece = chatCall(delta);
  const candidates = calls.filter(({ index }) => piece.index === undefined || index === piece.index);
  const call = candidates.filter(({ id }) => piece.id !== undefined && id === piece.id).at(-1) ?? candidates.at(-1);
  if (!call || isAnotherCall(call, piece)) {
    if (piece.name || piece.id || piece.arguments) calls.push(piece);
    return;
  }
  call.namedAgain ||= piece.name !== '' && parseJson(call.arguments) !== undefined;
  if (call.namedAgain && piece.arguments.trim()) {
    // The same id with the same arguments is one call sent twice, and must not run twice.
    const isEcho = piece.id !== undefined && piece.arguments === call.arguments;
    if (!isEcho) calls.push({ ...piece, name: call.name });
    return;
  }
  call.id ??= piece.id;
  call.name ||= piece.name;
  call.arguments += piece.arguments;
  call.extra ??= piece.extra;
}
