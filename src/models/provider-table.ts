// Every way in which the built-in providers differ.
import type { Dialect, FullDialect } from './dialect.js';
import type { ProviderConfig } from './models-config.js';

export interface ProviderEntry extends ProviderConfig {
  dialect: FullDialect;
  /** The table's changes for the models whose names match. `modelDialects` has the configuration's. */
  models?: readonly { match: RegExp; dialect: Partial<FullDialect> }[];
  /** The provider's own hosts, where the dialect is known to hold. */
  hosts?: RegExp;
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
const OPENAI_MODELS: ProviderEntry['models'] = [
  { match: /^(gpt-[34]|chatgpt)/, dialect: { reasoningState: false } },
  { match: /^(gpt-[5-9]|o[34])(?!.*chat)/, dialect: { reasoningSummary: true } },
  { match: /^gpt-(5\.[4-9]|6)/, dialect: { chatToolsNeed: 'no-reasoning' } },
  { match: /^gpt-6(-astra|\.\d)/, dialect: { chatToolsNeed: 'responses', reasoningOff: 'low' } },
];
/** A model that reasons sends nothing meanwhile. */
const OPENAI_IDLE_TIMEOUT = '5 minutes';
const OPENAI_ENDPOINT = {
  defaultBaseUrl: 'https://api.openai.com/v1',
  hosts: /(^|\.)api\.openai\.com$/,
  variableStems: ['OPENAI'],
  idleTimeout: OPENAI_IDLE_TIMEOUT,
  models: OPENAI_MODELS,
} as const;

export const BUILT_IN_PROVIDERS: ReadonlyMap<string, ProviderEntry> = new Map(
  Object.entries<ProviderEntry>({
    openai: { ...OPENAI_ENDPOINT, adapter: 'responses', dialect: OPENAI },
    'openai-chat': { ...OPENAI_ENDPOINT, dialect: OPENAI },
    anthropic: {
      adapter: 'messages',
      defaultBaseUrl: 'https://api.anthropic.com',
      hosts: /^api\.anthropic\.com$/,
      dialect: {
        toolChoice: 'named',
        toolChoiceWhileThinking: 'unforced',
        structuredOutput: 'closed',
        callsNeedTools: true,
        reasoningControl: 'adaptive',
        defaultOutputLimit: 16_000,
        parameterForm: 'plain-names',
        promptCaching: true,
      },
      models: [
        { match: /^claude-(3|[a-z]+-4(-[0-5](?!\d)|-\d{8}|$))/, dialect: { reasoningControl: 'budget' } },
        { match: /^claude-[a-z]+-(5[-.][1-9](?!\d)|[6-9])/, dialect: { toolChoice: 'unforced', bindsThinking: true } },
        { match: /^claude-(opus-5[-.]5|fable-5[-.]1)/, dialect: { reasoningOff: 'low', reasoningSummary: true } },
        { match: /^claude-sonnet-5[-.]5/, dialect: { reasoningOff: 'between_tools', reasoningSummary: true } },
      ],
    },
    deepseek: {
      defaultBaseUrl: 'https://api.deepseek.com',
      hosts: /^api\.deepseek\.com$/,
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
      hosts: /\.googleapis\.com$/,
      dialect: {
        ...PLAIN_DIALECT,
        signaturePlaceholder: 'skip_thought_signature_validator',
        countsThinkingApart: true,
        documents: 'as-images',
        parameterForm: 'openapi',
      },
    },
    openrouter: {
      defaultBaseUrl: 'https://openrouter.ai/api/v1',
      hosts: /(^|\.)openrouter\.ai$/,
      dialect: {
        ...PLAIN_DIALECT,
        structuredOutput: 'strict',
        formatStopsCalls: true,
        reasoningControl: 'object',
        documents: 'data-or-url',
        reportsCost: true,
      },
      models: [{ match: /^~?anthropic\//, dialect: { promptCaching: true, parameterForm: 'plain-names' } }],
    },
    ollama: {
      defaultBaseUrl: 'http://localhost:11434/v1',
      requiresKey: false,
      // It loads the model first.
      idleTimeout: '5 minutes',
      dialect: { ...PLAIN_DIALECT, toolChoice: 'auto', documents: 'none', takesImageUrls: false },
    },
    azure: {
      adapter: 'responses',
      hosts: /\.azure\.(com|us|cn)$/,
      idleTimeout: OPENAI_IDLE_TIMEOUT,
      variableStems: ['AZURE', 'AZURE_OPENAI'],
      hostVariable: { name: 'AZURE_OPENAI_ENDPOINT', path: '/openai/v1' },
      keyHeader: 'api-key',
      dialect: { ...OPENAI, schemaLimits: { properties: 100, depth: 5 }, mayLackResponses: true },
      models: OPENAI_MODELS,
    },
  }),
);
