// The providers' SDKs, loaded at first use. They get every setting from here, so that none comes from process.env.
import type Anthropic from '@anthropic-ai/sdk';
import { LONGEST_TIMER_MS } from '../../core/duration.js';
import type { Endpoint } from '../adapter.js';
import type OpenAI from 'openai';
import { LRUCache } from 'lru-cache';

/** The SDKs insist on a key. */
const NO_KEY = 'none';

const commonOptions = ({ apiKey = NO_KEY, query, fetch }: Endpoint) =>
  ({
    apiKey,
    fetch,
    defaultQuery: query,
    maxRetries: 0,
    // The idle timeout ends a request long before.
    timeout: LONGEST_TIMER_MS,
    logLevel: 'off',
    // A redirect could take the key to another host.
    fetchOptions: { redirect: 'manual' },
  }) as const;

/**
 * Each SDK adds the `Name: value` lines of a variable to all that it sends, so the token of a company's OpenAI proxy
 * would also go to DeepSeek. No option turns that off, but `defaultHeaders` wins over the variable, name by name.
 */
function headerNamesIn(variable: string): string[] {
  const lines = (process.env[variable] ?? '').split('\n').filter((line) => line.includes(':'));
  return lines.map((line) => line.slice(0, line.indexOf(':')).trim());
}

async function makeOpenAiClient(endpoint: Endpoint): Promise<OpenAI> {
  const sdk = await import('openai');
  class Client extends sdk.OpenAI {
    /** The SDK keeps only a body's `error` field, which Gemini's and vLLM's bodies lack. */
    protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
      return new sdk.APIError(status, body, text, headers);
    }
  }
  const options = commonOptions(endpoint);
  const unset = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
  // Null also removes the SDK's own header of that name, so the key is given again.
  const removed = Object.fromEntries(headerNamesIn('OPENAI_CUSTOM_HEADERS').map((name) => [name.toLowerCase(), null]));
  const defaultHeaders = { ...removed, authorization: `Bearer ${options.apiKey}`, ...endpoint.headers };
  return new Client({ ...options, ...unset, defaultHeaders, baseURL: endpoint.baseUrl });
}

async function makeAnthropicClient(endpoint: Endpoint): Promise<Anthropic> {
  const sdk = await import('@anthropic-ai/sdk');
  const unset = { webhookKey: null, streamIdleTimeout: null, openTelemetry: false } as const;
  // Undefined leaves the SDK's own header of that name, such as `anthropic-version`, as it is.
  const ignored = Object.fromEntries(headerNamesIn('ANTHROPIC_CUSTOM_HEADERS').map((name) => [name, undefined]));
  const defaultHeaders = { ...ignored, ...endpoint.headers };
  // The SDK adds the version itself.
  const baseURL = endpoint.baseUrl.replace(/\/v1$/, '');
  return new sdk.Anthropic({ ...commonOptions(endpoint), ...unset, defaultHeaders, baseURL });
}

/** Making a client for each call would take a twentieth of a worker's thread. */
function kept<Client>(make: (endpoint: Endpoint) => Promise<Client>): (endpoint: Endpoint) => Promise<Client> {
  const clients = new LRUCache<string, { client: Promise<Client>; fetch: Endpoint['fetch'] }>({ max: 100 });
  return (endpoint) => {
    const key = JSON.stringify(endpoint);
    const known = clients.get(key);
    const client = known && known.fetch === endpoint.fetch ? known.client : make(endpoint);
    clients.set(key, { client, fetch: endpoint.fetch });
    return client;
  };
}

export const openAiClient: (endpoint: Endpoint) => Promise<OpenAI> = kept(makeOpenAiClient);
export const anthropicClient: (endpoint: Endpoint) => Promise<Anthropic> = kept(makeAnthropicClient);
