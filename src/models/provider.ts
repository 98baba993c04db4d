// One provider as a worker uses it: within its concurrency, its idle timeout and its dialect.
import pLimit, { type LimitFunction } from 'p-limit';
import { untilAborted } from '../core/awaitable.js';
import { formatDuration, toMilliseconds } from '../core/duration.js';
import { AgentError, messageOf } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import { FairTimeout } from '../core/held-thread.js';
import { shorten } from '../core/text.js';
import type { Usage } from '../core/usage.js';
import { wellFormed } from '../core/well-formed.js';
import type { AssistantMessage } from '../prompt/messages.js';
import type { ModelRequest } from '../prompt/request.js';
import type { AdapterContext, AdapterRequest, Endpoint, ModelAdapter } from './adapter.js';
import { chatAdapter } from './adapters/chat.js';
import { messagesAdapter } from './adapters/messages.js';
import { isModeration, moderate } from './adapters/moderation.js';
import { responsesAdapter } from './adapters/responses.js';
import type { Dialect } from './dialect.js';
import { dialectOf } from './find-provider.js';
import { finishReply } from './finish-reply.js';
import { ModelError, type ModelAttempt } from './gateway.js';
import { prepareModelRequest } from './prepare-model-request.js';
import { ProviderError } from './provider-error.js';
import type { ProviderEntry } from './provider-table.js';

const ADAPTERS = { chat: chatAdapter, responses: responsesAdapter, messages: messagesAdapter };
const DEFAULT_IDLE_TIMEOUT = '2 minutes';
const DEFAULT_ATTEMPTS = 5;
const MAX_ERROR_CHARACTERS = 4000;
/** Anything shorter is a dummy, and hiding it would garble the message. */
const SHORTEST_SECRET = 6;

type WatchedAttempt = ModelAttempt & Pick<AdapterContext, 'onUsage'>;

export class Provider {
  readonly maxAttempts: number;
  private readonly adapter: ModelAdapter;
  private readonly limit: LimitFunction;
  private readonly idleMs: number;
  private readonly endpointTag: string;
  /** By model name, with what its refusals have taught. */
  private readonly dialects = new Map<string, Dialect>();

  constructor(
    private readonly entry: ProviderEntry,
    private readonly endpoint: Endpoint,
  ) {
    const { adapter = 'chat', maxConcurrency = Infinity, idleTimeout = DEFAULT_IDLE_TIMEOUT } = entry;
    this.maxAttempts = entry.maxAttempts ?? DEFAULT_ATTEMPTS;
    this.adapter = typeof adapter === 'string' ? ADAPTERS[adapter] : adapter;
    this.limit = pLimit(maxConcurrency);
    this.idleMs = toMilliseconds(idleTimeout, 'idleTimeout');
    this.endpointTag = hashJson(endpoint.baseUrl).slice(0, 8);
  }

  /** Throws a `ModelError` that holds no secret, unless the attempt is cancelled. */
  async complete(request: ModelRequest, name: string, attempt: ModelAttempt): Promise<AssistantMessage> {
    let soFar: Usage | undefined;
    try {
      return await untilAborted(
        this.limit(() =>
          this.ask(wellFormed(request), wellFormed(name), { ...attempt, onUsage: (usage) => (soFar = usage) }),
        ),
        attempt.signal,
      );
    } catch (error) {
      if (!(error instanceof ModelError && error.usage)) attempt.onLost?.(soFar);
      attempt.signal.throwIfAborted();
      const message = shorten(this.withoutSecrets(messageOf(error)), MAX_ERROR_CHARACTERS);
      const code = error instanceof AgentError ? error.code : 'ModelFailed';
      throw new ModelError(code, `${request.model}: ${message}`, error instanceof ModelError ? error : {});
    }
  }

  private withoutSecrets(text: string): string {
    const { apiKey = '', headers, query } = this.endpoint;
    const credentials = Object.entries({ ...headers, ...query })
      .filter(([name]) => /auth|key|token|secret|cookie|sig/i.test(name))
      .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''));
    return [apiKey, ...credentials]
      .filter((secret) => secret.length >= SHORTEST_SECRET)
      .reduce((hidden, secret) => hidden.replaceAll(secret, '[hidden]'), text);
  }

  private async ask(asked: ModelRequest, name: string, attempt: WatchedAttempt): Promise<AssistantMessage> {
    const known = (): Dialect => this.dialects.get(name) ?? dialectOf(this.entry, name);
    let dialect = known();
    if (typeof this.entry.adapter !== 'object' && isModeration(asked, name))
      return this.watched(dialect, attempt, (context) => moderate(asked, name, context));
    // Each concession takes away what it depends on, so the loop ends.
    for (;;) {
      const prepared = prepareModelRequest(asked, name, dialect, { model: asked.model, endpoint: this.endpointTag });
      try {
        const reply = await this.watched(dialect, attempt, (context) =>
          this.adapter.complete(prepared.request, context),
        );
        return finishReply(reply, prepared);
      } catch (error) {
        const concession = concessionFor(error, prepared.request);
        if (!concession) throw error;
        if (concession.lasting) this.dialects.set(name, { ...known(), ...concession.change });
        dialect = { ...dialect, ...concession.change };
        attempt.onDelta({ type: 'restart' });
      }
    }
  }

  /** Runs one request, and aborts it when it is cancelled or goes silent. */
  private async watched<T>(
    dialect: Dialect,
    attempt: WatchedAttempt,
    request: (context: AdapterContext) => Promise<T>,
  ): Promise<T> {
    attempt.signal.throwIfAborted();
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = (): void => controller.abort(attempt.signal.reason);
    attempt.signal.addEventListener('abort', cancel, { once: true });
    const idle = new FairTimeout(this.idleMs, () => {
      const problem = `Nothing arrived for ${formatDuration(this.idleMs)}. If the model needs longer, raise providers.${this.endpoint.prefix}.idleTimeout.`;
      controller.abort(new ModelError('ModelFailed', problem, { retryable: true }));
    });
    const onProgress = (): void => idle.restart();
    const onDelta: AdapterContext['onDelta'] = (delta) => {
      onProgress();
      if (delta.text && !signal.aborted) attempt.onDelta(delta);
    };
    try {
      return await untilAborted(
        request({ endpoint: this.endpoint, dialect, signal, onDelta, onProgress, onUsage: attempt.onUsage }),
        signal,
      );
    } finally {
      idle.clear();
      attempt.signal.removeEventListener('abort', cancel);
    }
  }
}

interface Concession {
  readonly complaint: RegExp;
  /** The change, if the request used what is complained of. */
  readonly change: (request: AdapterRequest) => Partial<Dialect> | false;
  /** The refusal is of the feature, not of this request's use of it. */
  readonly lasting?: boolean;
}

/** No table knows every model. When a provider refuses one feature, the request is made another way. */
const CONCESSIONS: readonly Concession[] = [
  {
    complaint: /tool[_ ]choice/i,
    change: ({ params }) => params.toolChoice !== undefined && { toolChoice: 'auto' },
    lasting: true,
  },
  {
    complaint: /(temperature|top_p).*(support|deprecated|not permitted|cannot|only)|unsupported.*(temperature|top_p)/i,
    change: ({ params }) => (params.temperature ?? params.topP) !== undefined && { sampling: false },
    lasting: true,
  },
  {
    complaint: /schema for function|tools\b.*(strict|parameters)/i,
    change: ({ tools }) => tools.some((tool) => tool.strict) && { strictTools: false },
  },
  {
    complaint: /response[_ ]format|json[_ ](schema|object|mode)|(text|output_config)\.format|output.format|schema/i,
    change: ({ format }) => format !== undefined && { structuredOutput: 'none' },
  },
  {
    complaint: /encrypted.content|signature|thinking.{1,3}block|block_binding|reasoning/i,
    change: ({ messages }) => messages.some((message) => 'providerState' in message) && { reasoningState: false },
  },
];

/** What to do without, if the error is a refusal of something that the request can do without. */
function concessionFor(
  error: unknown,
  request: AdapterRequest,
): { change: Partial<Dialect>; lasting?: boolean } | undefined {
  // OpenRouter answers 404 when none of a model's hosts has the feature.
  const isRefusal =
    error instanceof ProviderError && error.code === 'ModelFailed' && [400, 404, 422].includes(error.status ?? 0);
  if (!isRefusal) return undefined;
  for (const { complaint, change, lasting } of CONCESSIONS) {
    const lesser = complaint.test(error.message) && change(request);
    if (lesser) return { change: lesser, lasting };
  }
  return undefined;
}
