// The stream of a language model of the AI SDK, as one reply.
import type { Json } from '../../core/json.js';
import type { Usage } from '../../core/usage.js';
import type { AdapterContext, AdapterReply, AdapterToolCall } from '../adapter.js';
import { citationsOf, type Source } from '../adapters/citations.js';
import { Failures, usageOf } from '../adapters/exchange.js';
import type { SdkState } from './call-options.js';
import { sdkError } from './sdk-error.js';

type Metadata = Record<string, Record<string, Json>>;

interface Finish {
  type: 'finish';
  finishReason: { unified: string; raw?: string };
  usage?: {
    inputTokens?: { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens?: { total?: number; reasoning?: number };
  };
}

/** The parts that Polder reads. Others only show that the stream is alive. */
export type StreamPart = { providerMetadata?: Metadata } & (
  | { type: 'stream-start'; warnings?: { feature?: string; details?: string; message?: string }[] }
  | { type: 'response-metadata'; id?: string; modelId?: string }
  | { type: 'text-start' | 'text-delta' | 'text-end'; delta?: string }
  | { type: 'reasoning-start' | 'reasoning-delta' | 'reasoning-end'; id: string; delta?: string }
  | { type: 'tool-call'; toolCallId: string; toolName: string; input: string; providerExecuted?: boolean }
  | ({ type: 'source' } & Source)
  | { type: 'error'; error: unknown }
  | Finish
);

function sdkUsage({ usage }: Finish): Usage | undefined {
  const { inputTokens: input, outputTokens: output } = usage ?? {};
  if (input?.total === undefined && output?.total === undefined) return undefined;
  return usageOf({
    inputTokens: input?.total,
    outputTokens: output?.total,
    cachedInputTokens: input?.cacheRead,
    cacheWriteTokens: input?.cacheWrite,
    reasoningTokens: output?.reasoning,
  });
}

class Reply {
  private text = '';
  private textMetadata: Metadata | undefined;
  private readonly thoughts = new Map<string, { text: string; metadata?: Metadata }>();
  private readonly calls: (AdapterToolCall & { metadata?: Metadata })[] = [];
  private readonly sources: Source[] = [];
  private response: AdapterReply['response'];
  private end: Finish | undefined;

  constructor(private readonly context: AdapterContext) {}

  take(part: StreamPart): void {
    const { context } = this;
    const metadata = part.providerMetadata;
    switch (part.type) {
      case 'stream-start':
        for (const { feature, details, message } of part.warnings ?? [])
          context.onWarning?.(`The AI SDK warns: ${[feature, details, message].filter(Boolean).join(': ')}`);
        return;
      case 'response-metadata':
        this.response = { id: part.id, model: part.modelId };
        return;
      case 'text-start':
      case 'text-delta':
      case 'text-end':
        this.text += part.delta ?? '';
        this.textMetadata = metadata ?? this.textMetadata;
        return context.onDelta({ type: 'textDelta', text: part.delta ?? '' });
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const { text = '', metadata: earlier } = this.thoughts.get(part.id) ?? {};
        this.thoughts.set(part.id, { text: text + (part.delta ?? ''), metadata: metadata ?? earlier });
        return context.onDelta({ type: 'reasoningDelta', text: part.delta ?? '' });
      }
      case 'tool-call':
        // The provider has run such a call itself, and the graph must not run it again.
        if (!part.providerExecuted)
          this.calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input, metadata });
        return;
      case 'source':
        this.sources.push(part);
        return;
      case 'error':
        throw sdkError(part.error, true);
      case 'finish':
        this.end = part;
    }
  }

  private state(): Json | undefined {
    const reasoning = [...this.thoughts.values()].flatMap(({ text, metadata }) =>
      metadata ? [{ text, providerOptions: metadata }] : [],
    );
    const calls = this.calls.map(({ metadata }) => metadata ?? null);
    if (reasoning.length === 0 && !this.textMetadata && !calls.some(Boolean)) return undefined;
    const state: SdkState = { reasoning, text: this.textMetadata, calls };
    return JSON.parse(JSON.stringify(state)) as Json;
  }

  finish(failures: Failures): AdapterReply {
    const { unified = 'other', raw } = this.end?.finishReason ?? {};
    const usage = this.end && sdkUsage(this.end);
    if (raw === 'refusal') throw failures.refusal(undefined, usage);
    if (unified === 'content-filter') throw failures.filtered(usage);
    if (unified === 'error') throw failures.passing(`The provider broke off the reply: ${raw ?? unified}`, usage);
    if (raw === 'model_context_window_exceeded') throw failures.overflow(usage);
    // The packages end a stream that was cut off with a finish of their own: `interrupted`, or `other` with no reason.
    const hasEnded = unified === 'other' ? Boolean(raw) : ['stop', 'length', 'tool-calls'].includes(unified);
    if (!hasEnded) throw failures.passing('The reply was cut off before its end', usage);
    return {
      text: this.text,
      toolCalls: this.calls,
      reasoning: [...this.thoughts.values()].flatMap(({ text }) => text || []).join('\n\n'),
      citations: citationsOf(this.sources),
      usage,
      response: this.response,
      truncated: unified === 'length' || raw === 'pause_turn',
      state: this.state(),
    };
  }
}

export async function readStream(
  stream: AsyncIterable<StreamPart>,
  headers: Record<string, string> | undefined,
  context: AdapterContext,
): Promise<AdapterReply> {
  const reply = new Reply(context);
  try {
    for await (const part of stream) {
      context.onProgress();
      reply.take(part);
    }
  } catch (error) {
    throw sdkError(error, true);
  }
  return reply.finish(new Failures(new Headers(headers)));
}
