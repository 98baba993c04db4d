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
import type { AdapterContext, Endpoint } from './adapter.js';
import { chatAdapter } from './adapters/chat.js';
import { messagesAdapter } from './adapters/messages.js';
import { isModeration, moderate } from './adapters/moderation.js';
import { responsesAdapter } from './adapters/responses.js';
import { Concessions, type Terms } from './concessions.js';
import type { Dialect } from './dialect.js';
import { dialectOf } from './find-dialect.js';
import { currentKey } from './find-provider.js';
import { finishReply } from './finish-reply.js';
import { ModelError, type OwnAttempt } from './gateway.js';
import { nextAttempt } from './next-attempt.js';
import { silentCutWarning } from './overflow.js';
import { prepareModelRequest } from './prepare-model-request.js';
import type { ProviderEntry } from './provider-table.js';
import { Thoughts } from './thoughts.js';

const ADAPTERS = { chat: chatAdapter, responses: responsesAdapter, messages: messagesAdapter };
const DEFAULT_IDLE_TIMEOUT = '2 minutes';
const MAX_ERROR_CHARACTERS = 4000;
/** Anything shorter is a dummy, and hiding it would garble the message. */
const SHORTEST_SECRET = 6;

/** One attempt, with the endpoint as its key function left it. */
interface Call extends OwnAttempt, Required<Pick<AdapterContext, 'onUsage' | 'onWarning'>> {
  endpoint: Endpoint;
  /** What the request in flight has used so far. */
  usage?: Usage;
}

export type Warn = (message: string, facts: { node: string }) => void;

function withoutSecrets(text: string, { apiKey = '', headers, query }: Endpoint): string {
  const credentials = Object.entries({ ...headers, ...query })
    .filter(([name]) => /auth|key|token|secret|cookie|sig/i.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic) /i, ''));
  return [apiKey, ...credentials]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .reduce((hidden, secret) => hidden.replaceAll(secret, '[hidden]'), text);
}

export class Provider {
  private readonly limit: LimitFunction;
  private readonly idleMs: number;
  private readonly endpointTag: string;
  private readonly thoughts = new Thoughts();

  constructor(
    private readonly entry: ProviderEntry,
    private readonly endpoint: Endpoint,
    private readonly warn: Warn,
  ) {
    const { maxConcurrency = Infinity, idleTimeout = DEFAULT_IDLE_TIMEOUT } = entry;
    this.limit = pLimit(maxConcurrency);
    this.idleMs = toMilliseconds(idleTimeout, 'idleTimeout');
    this.endpointTag = hashJson(endpoint.baseUrl).slice(0, 8);
  }

  /** Throws a `ModelError` that holds no secret, unless the attempt is cancelled. */
  async complete(request: ModelRequest, name: string, attempt: OwnAttempt): Promise<AssistantMessage> {
    const worded = (text: string): string =>
      `${request.model}: ${shorten(withoutSecrets(text, call.endpoint), MAX_ERROR_CHARACTERS)}`;
    const call: Call = {
      ...attempt,
      endpoint: this.endpoint,
      onUsage: (usage) => (call.usage = usage),
      onWarning: (text) => this.warn(worded(text), { node: attempt.node }),
    };
    try {
      return await untilAborted(
        this.limit(() => this.ask(wellFormed(request), wellFormed(name), call)),
        attempt.signal,
      );
    } catch (error) {
      const usage = error instanceof ModelError ? error.usage : undefined;
      if (!usage) attempt.onLost?.(call.usage);
      attempt.signal.throwIfAborted();
      const code = error instanceof AgentError ? error.code : 'ModelFailed';
      const retry = nextAttempt(error, attempt.attempt, this.entry.maxAttempts);
      throw new ModelError(code, worded(messageOf(error)), { ...retry, usage });
    }
  }

  private async ask(asked: ModelRequest, name: string, call: Call): Promise<AssistantMessage> {
    const { apiKey, adapter } = this.entry;
    const dialect = dialectOf(this.entry, name, this.endpoint.baseUrl);
    if (typeof apiKey === 'function') {
      const key = await this.watched(dialect, call, () => currentKey(this.endpoint.prefix, apiKey));
      call.endpoint = { ...this.endpoint, apiKey: key };
    }
    if (dialect.protocol && isModeration(asked, name))
      return this.watched(dialect, call, (context) => moderate(asked, name, context));
    if (dialect.protocol === 'chat' && dialect.chatToolsNeed === 'responses' && asked.tools.length > 0)
      dialect.protocol = 'responses';

    const concessions = new Concessions();
    const origin = { model: asked.model, endpoint: this.endpointTag };
    for (let terms: Terms = { asked, dialect }; ;) {
      const prepared = prepareModelRequest(terms.asked, name, terms.dialect, origin);
      const speaker = typeof adapter === 'object' ? adapter : ADAPTERS[terms.dialect.protocol ?? 'chat'];
      try {
        const { onDelta, finish } = this.thoughts.filter(prepared.request, terms.dialect, call.onDelta);
        const reply = finish(
          await this.watched(terms.dialect, { ...call, onDelta }, (context) =>
            speaker.complete(prepared.request, context),
          ),
        );
        const cutWarning = silentCutWarning(prepared.request, reply.usage);
        if (cutWarning) call.onWarning(cutWarning);
        const { citations = [], response } = reply;
        if (response) call.onResponse?.(response);
        return { ...finishReply(reply, prepared), ...(citations.length > 0 && { citations }) };
      } catch (error) {
        const conceded = concessions.after(error, prepared.request, terms);
        if (!conceded) throw error;
        terms = conceded.terms;
        call.onWarning(conceded.warning);
        call.onLost?.((error as ModelError).usage ?? call.usage);
        call.usage = undefined;
        call.onDelta({ type: 'restart' });
      }
    }
  }

  /** Runs one request, and aborts it when it is cancelled or goes silent. */
  private async watched<T>(
    dialect: Dialect,
    attempt: Call,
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
      const { endpoint, onUsage, onWarning } = attempt;
      return await untilAborted(
        request({ endpoint, dialect, signal, onDelta, onProgress, onUsage, onWarning }),
        signal,
      );
    } finally {
      idle.clear();
      attempt.signal.removeEventListener('abort', cancel);
    }
  }
}
