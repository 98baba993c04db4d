// The providers' SDKs, loaded at first use. They get every setting from here, so that they read none from process.env.
import type Anthropic from '@anthropic-ai/sdk';
import type { ClientOptions } from '@anthropic-ai/sdk';
import { LONGEST_TIMER_MS } from '../../core/duration.js';
import type { Endpoint } from '../adapter.js';
import type OpenAI from 'openai';

/** The SDKs insist on a key. */
const NO_KEY = 'none';

const commonOptions = ({ apiKey = NO_KEY, query }: Endpoint) =>
  ({
    apiKey,
    defaultQuery: query,
    maxRetries: 0,
    // The idle timeout ends a request long before.
    timeout: LONGEST_TIMER_MS,
    logLevel: 'off',
    // A redirect could take the key to another host.
    fetchOptions: { redirect: 'manual' },
  }) as const;

function perEndpoint<T>(create: (endpoint: Endpoint) => Promise<T>): (endpoint: Endpoint) => Promise<T> {
  const clients = new WeakMap<Endpoint, Promise<T>>();
  return (endpoint) => {
    const client = clients.get(endpoint) ?? create(endpoint);
    clients.set(endpoint, client);
    return client;
  };
}

export const openAiClient: (endpoint: Endpoint) => Promise<OpenAI> = perEndpoint(async (endpoint) => {
  const sdk = await import('openai');
  class Client extends sdk.OpenAI {
    constructor() {
      const unset = { adminAPIKey: null, organization: null, project: null, webhookSecret: null };
      super({ ...commonOptions(endpoint), ...unset, baseURL: endpoint.baseUrl });
      // In place of those from OPENAI_CUSTOM_HEADERS.
      this._options.defaultHeaders = endpoint.headers;
    }

    /** The SDK keeps only a body's `error` field, which Gemini's and vLLM's bodies lack. */
    protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
      return new sdk.APIError(status, body, text, headers);
    }
  }
  return new Client();
});

export const anthropicClient: (endpoint: Endpoint) => Promise<Anthropic> = perEndpoint(async (endpoint) => {
  const sdk = await import('@anthropic-ai/sdk');
  class Client extends sdk.Anthropic {
    constructor() {
      const unset = { webhookKey: null, streamIdleTimeout: null, openTelemetry: false } as const;
      // The SDK adds the version itself.
      super({ ...commonOptions(endpoint), ...unset, baseURL: endpoint.baseUrl.replace(/\/v1$/, '') });
      // In place of those from ANTHROPIC_CUSTOM_HEADERS. This SDK's types hide the field.
      (this as unknown as { _options: ClientOptions })._options.defaultHeaders = endpoint.headers;
    }
  }
  return new Client();
});
