// Routes each request to its provider, and on to the fallbacks. Waiting and retrying are left to Temporal.
import { LRUCache } from 'lru-cache';
import { hashJson } from '../core/hash.js';
import { toJsonText } from '../core/text.js';
import type { Usage } from '../core/usage.js';
import type { AssistantMessage, ModelId } from '../prompt/messages.js';
import type { ModelRequest } from '../prompt/request.js';
import { checkModelsConfig } from './check-config.js';
import { DEMO_PREFIX, findEndpoint, providerEntry, splitModelId } from './find-provider.js';
import { ModelError, type OwnAttempt, type OwnGateway } from './gateway.js';
import { withCost, type ModelsConfig } from './models-config.js';
import { Provider, type Warn } from './provider.js';
import { filesAfterResults } from './result-files.js';
import { askDemo } from './scripted-reply.js';

/** A refusal or a policy block is an answer, which the graph routes. Asking another model would go around it. */
const FALLS_BACK = ['ModelFailed', 'ContextLengthExceeded'];

/** One failure for all the models that were asked. */
function combined(failures: readonly ModelError[], last: ModelError, { attempt }: OwnAttempt): ModelError {
  const retryable = FALLS_BACK.includes(last.code) ? failures.filter((failure) => failure.retryable) : [];
  const waits = retryable.flatMap((failure) => failure.retryAfterMs ?? []);
  const tried = attempt > 1 && retryable.length === 0 ? ` Gave up after ${attempt} attempts.` : '';
  return new ModelError(last.code, failures.map((failure) => failure.message).join(' Then ') + tried, {
    retryable: retryable.length > 0,
    retryAfterMs: waits.length > 0 ? Math.max(...waits) : undefined,
    usage: last.usage,
  });
}

class Gateway implements OwnGateway {
  readonly takesFilesInResults = true;
  private readonly providers = new Map<string, Provider>();
  /** Requests that a model has failed for good, and that come again because another model's failure may pass. */
  private readonly hopeless = new LRUCache<string, ModelError>({ max: 1000 });

  constructor(
    private readonly config: ModelsConfig,
    private readonly env: NodeJS.ProcessEnv,
    private readonly warn: Warn,
  ) {}

  async complete(request: ModelRequest, attempt: OwnAttempt): Promise<AssistantMessage> {
    const { prefix } = splitModelId(request.model, this.config);
    if (prefix === DEMO_PREFIX) {
      const messages = request.messages.flatMap(filesAfterResults);
      return this.priced(request.model, await askDemo(this.config.demo, { ...request, messages }, attempt));
    }
    // A missing key is a mistake to report, which a fallback would hide.
    this.provider(prefix);

    const models = [...new Set([request.model, ...(this.config.fallbacks?.[request.model] ?? [])])];
    const keyOf = (model: ModelId): string => hashJson([model, toJsonText(request)]);
    const failures: ModelError[] = [];
    for (const model of models) {
      if (failures.length > 0) attempt.onDelta({ type: 'restart' });
      attempt.onLost?.(failures.at(-1)?.usage);
      const known = models.length > 1 && attempt.attempt > 1 ? this.hopeless.get(keyOf(model)) : undefined;
      const reply = known ?? (await this.ask({ ...request, model }, attempt));
      if (!(reply instanceof ModelError)) return reply;
      failures.push(reply);
      if (!FALLS_BACK.includes(reply.code)) break;
      if (models.length > 1 && reply.retryable) this.hopeless.delete(keyOf(model));
      else if (models.length > 1) this.hopeless.set(keyOf(model), new ModelError(reply.code, reply.message));
    }
    throw combined(failures, failures.at(-1) as ModelError, attempt);
  }

  private provider(prefix: string): Provider {
    let provider = this.providers.get(prefix);
    if (!provider) {
      const entry = providerEntry(prefix, this.config);
      provider = new Provider(entry, findEndpoint(prefix, entry, this.env), this.warn);
      this.providers.set(prefix, provider);
    }
    return provider;
  }

  private priced(model: ModelId, message: AssistantMessage): AssistantMessage {
    return message.usage ? { ...message, usage: withCost(message.usage, this.config.prices?.[model]) } : message;
  }

  private async ask(request: ModelRequest, attempt: OwnAttempt): Promise<AssistantMessage | ModelError> {
    const { prefix, name } = splitModelId(request.model, this.config);
    const priced = (usage?: Usage): Usage | undefined => usage && withCost(usage, this.config.prices?.[request.model]);
    const onLost = (usage?: Usage): void => attempt.onLost?.(priced(usage));
    try {
      return this.priced(request.model, await this.provider(prefix).complete(request, name, { ...attempt, onLost }));
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      return new ModelError(error.code, error.message, {
        retryable: error.retryable,
        retryAfterMs: error.retryAfterMs,
        usage: priced(error.usage),
      });
    }
  }
}

/** Throws `InvalidConfig` at once. Keys and base URLs come from `env` and the configuration alone. */
export function createGateway(config: ModelsConfig, env: NodeJS.ProcessEnv, warn: Warn = () => undefined): OwnGateway {
  checkModelsConfig(config);
  return new Gateway(config, env, warn);
}
