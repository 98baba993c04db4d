// Every way in which the built-in providers differ.
import type { Dialect } from './dialect.js';
import type { ProviderConfig } from './models-config.js';

export interface ProviderEntry extends ProviderConfig {
  dialect: Dialect;
  defaultBaseUrl?: string;
  /** What its variables start with. The default is the prefix in capitals. */
  variableStems?: readonly string[];
  /** A variable that names a host, and the API's path on it. */
  hostVariable?: { name: string; path: string };
  /** A header that carries the key, beside `Authorization`. */
  keyHeader?: string;
}

/** What any server that speaks Chat Completions can be expected to do. */
export const PLAIN_DIALECT: Dialect = {
  toolChoice: 'named',
  structuredOutput: 'schema',
  mayIgnoreSchema: true,
  reasoningControl: 'effort',
};

/** An adapter of the user's own is asked for tool choice and JSON by instruction, until its dialect says more. */
export const BARE_DIALECT: Dialect = { toolChoice: 'auto', structuredOutput: 'none', reasoningControl: 'effort' };

const OPENAI: Dialect = {
  toolChoice: 'named',
  structuredOutput: 'strict',
  schemaLimits: { properties: 5000, depth: 10 },
  strictTools: true,
  reasoningControl: 'effort',
  outputLimitField: 'max_completion_tokens',
};
const OPENAI_CHAT_MODELS = [{ match: /^gpt-5\.[4-9]/, dialect: { reasoningWithTools: false } }];
const OPENAI_ENDPOINT = { defaultBaseUrl: 'https://api.openai.com/v1', variableStems: ['OPENAI'] };

export const BUILT_IN_PROVIDERS: ReadonlyMap<string, ProviderEntry> = new Map(
  Object.entries<ProviderEntry>({
    openai: {
      ...OPENAI_ENDPOINT,
      adapter: 'responses',
      // A model that reasons sends nothing meanwhile.
      idleTimeout: '5 minutes',
      dialect: { ...OPENAI, filesInResults: true },
      modelDialects: [{ match: /^(gpt-[34]|chatgpt)/, dialect: { reasoningState: false } }],
    },
    'openai-chat': {
      ...OPENAI_ENDPOINT,
      dialect: { ...OPENAI, mayIgnoreSchema: true },
      modelDialects: OPENAI_CHAT_MODELS,
    },
    anthropic: {
      adapter: 'messages',
      defaultBaseUrl: 'https://api.anthropic.com',
      dialect: {
        toolChoice: 'named',
        toolChoiceWhileThinking: 'unforced',
        structuredOutput: 'closed',
        callsNeedTools: true,
        filesInResults: true,
        reasoningControl: 'adaptive',
        defaultOutputLimit: 16_000,
        promptCaching: true,
      },
      modelDialects: [
        { match: /^claude-(3|[a-z]+-4(-[0-5](?!\d)|-\d{8}|$))/, dialect: { reasoningControl: 'budget' } },
        { match: /^claude-[a-z]+-(5[-.][1-9](?!\d)|[6-9])/, dialect: { toolChoice: 'unforced', bindsThinking: true } },
      ],
    },
    deepseek: {
      defaultBaseUrl: 'https://api.deepseek.com',
      dialect: {
        toolChoice: 'named',
        toolChoiceWhileThinking: 'auto',
        thinksByDefault: true,
        structuredOutput: 'json',
        reasoningControl: 'switch',
        reasoningPlaceholder: '(none)',
      },
    },
    gemini: {
      defaultBaseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
      dialect: {
        ...PLAIN_DIALECT,
        signaturePlaceholder: 'skip_thought_signature_validator',
        countsThinkingApart: true,
      },
    },
    openrouter: {
      defaultBaseUrl: 'https://openrouter.ai/api/v1',
      dialect: { ...PLAIN_DIALECT, structuredOutput: 'strict', reasoningControl: 'object' },
    },
    ollama: {
      defaultBaseUrl: 'http://localhost:11434/v1',
      requiresKey: false,
      // It loads the model first.
      idleTimeout: '5 minutes',
      dialect: { ...PLAIN_DIALECT, toolChoice: 'auto' },
    },
    azure: {
      variableStems: ['AZURE', 'AZURE_OPENAI'],
      hostVariable: { name: 'AZURE_OPENAI_ENDPOINT', path: '/openai/v1' },
      keyHeader: 'api-key',
      dialect: { ...OPENAI, schemaLimits: { properties: 100, depth: 5 } },
      modelDialects: OPENAI_CHAT_MODELS,
    },
  }),
);
