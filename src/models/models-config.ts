import type { Duration } from '../core/duration.js';
import type { Awaitable } from '../core/json.js';
import type { Usage } from '../core/usage.js';
import type { ModelId } from '../prompt/messages.js';
import type { ModelAdapter } from './adapter.js';
import type { Dialect } from './dialect.js';
import type { DemoReplies } from './scripted-reply.js';

/** A provider of your own, or changes to a built-in one. */
export interface ProviderConfig {
  /** A built-in provider whose protocol and dialect this one has. Its key and URL are not taken over. */
  like?: string;
  /** The default is `chat`, for Chat Completions. */
  adapter?: 'chat' | 'responses' | 'messages' | ModelAdapter;
  /** In place of the variable `<PREFIX>_BASE_URL`. */
  baseUrl?: string;
  /** In place of the variable `<PREFIX>_API_KEY`. A function is called for each attempt, for a token that expires. */
  apiKey?: string | (() => Awaitable<string>);
  /** The default is `true`, except with an adapter of your own. */
  requiresKey?: boolean;
  headers?: Record<string, string>;
  /** In place of the global `fetch`, as for a proxy or a signature. */
  fetch?: typeof fetch;
  /** The server honours a schema and a named call. The default is `true` only at the provider's own address. */
  trusted?: boolean;
  dialect?: Partial<Dialect>;
  /** Changes for the models whose names match. Later ones win. */
  modelDialects?: readonly { match: RegExp; dialect: Partial<Dialect> }[];
  /** The most requests that one worker has open to it. The default is no limit. */
  maxConcurrency?: number;
  /** How long it may send nothing. The default is 2 minutes, and 5 for OpenAI, Azure and Ollama. */
  idleTimeout?: Duration;
  /** How often a call is tried in all. The default is 5, and 9 under a rate limit or an overload. */
  maxAttempts?: number;
}

/** What a million tokens cost, in any one currency. */
export interface Prices {
  input: number;
  output: number;
  /** The default is `input`. */
  cachedInput?: number;
  /** The default is `input`. */
  cacheWrite?: number;
}

/** The part of polder.config.ts that concerns models. */
export interface ModelsConfig {
  /** By prefix. */
  providers?: Record<string, ProviderConfig>;
  prices?: Record<ModelId, Prices>;
  /** The models to ask, in order, when a model fails or its context is too small. */
  fallbacks?: Record<ModelId, readonly ModelId[]>;
  /** The canned replies of `demo/` models. */
  demo?: DemoReplies;
}

/** The usage with its cost, if the prices are known. */
export function withCost(usage: Usage, prices: Prices | undefined): Usage {
  if (!prices) return usage;
  const { inputTokens, outputTokens, cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
  const { input, output, cachedInput = input, cacheWrite = input } = prices;
  const plainInput = Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens);
  const perMillion =
    plainInput * input + cachedInputTokens * cachedInput + cacheWriteTokens * cacheWrite + outputTokens * output;
  return { ...usage, cost: perMillion / 1e6 };
}
