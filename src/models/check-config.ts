// A mistake in polder.config.ts stops the worker at its start, not a run in its middle.
import { toMilliseconds, type Duration } from '../core/duration.js';
import { AgentError, messageOf } from '../core/failure.js';
import { isRecord } from '../core/json.js';
import { fields, flag, listOf, must, oneOf, recordOf, text, type Rule } from './config-rules.js';
import type { Dialect } from './dialect.js';
import { DEMO_PREFIX, splitModelId } from './find-provider.js';
import type { ModelsConfig, Prices, ProviderConfig } from './models-config.js';
import { BUILT_IN_PROVIDERS } from './provider-table.js';

function isDuration(value: unknown): boolean {
  try {
    return toMilliseconds(value as Duration, '') > 0;
  } catch {
    return false;
  }
}

const count = must('a whole number from 1', (value) => Number.isInteger(value) && (value as number) >= 1);
const price = must('the price of a million tokens', (value) => Number.isFinite(value) && (value as number) >= 0);
const toolChoice = oneOf('named', 'required', 'unforced', 'auto');

const dialect = fields<Dialect>({
  toolChoice,
  toolChoiceWhileThinking: toolChoice,
  thinksByDefault: flag,
  structuredOutput: oneOf('strict', 'closed', 'schema', 'json', 'none'),
  mayIgnoreSchema: flag,
  formatStopsCalls: flag,
  schemaLimits: fields({ properties: count, depth: count }, ['properties', 'depth']),
  strictTools: flag,
  callsNeedTools: flag,
  alternatingRoles: flag,
  shortCallIds: flag,
  filesInResults: flag,
  sampling: flag,
  reasoningControl: oneOf('effort', 'object', 'switch', 'adaptive', 'budget'),
  reasoningOff: oneOf('low', 'between_tools'),
  reasoningSummary: flag,
  thoughtsInText: oneOf('tagged', 'unopened', 'none'),
  reasoningWithTools: flag,
  reasoningState: flag,
  bindsThinking: flag,
  reasoningPlaceholder: text,
  signaturePlaceholder: text,
  outputLimitField: oneOf('max_tokens', 'max_completion_tokens'),
  defaultOutputLimit: count,
  countsThinkingApart: flag,
  promptCaching: flag,
});

const provider = fields<ProviderConfig>({
  like: oneOf(...BUILT_IN_PROVIDERS.keys()),
  adapter: must('chat, responses, messages or an object with a complete function', (value) =>
    isRecord(value)
      ? typeof value.complete === 'function'
      : ['chat', 'responses', 'messages'].includes(value as string),
  ),
  baseUrl: text,
  apiKey: must('text or a function', (value) => ['string', 'function'].includes(typeof value)),
  fetch: must('a function', (value) => typeof value === 'function'),
  trusted: flag,
  requiresKey: flag,
  headers: recordOf(must('text on one line', (value) => typeof value === 'string' && !/[^ -~]/.test(value))),
  dialect,
  modelDialects: listOf(
    fields({ match: must('a regular expression', (value) => value instanceof RegExp), dialect }, ['match', 'dialect']),
  ),
  maxConcurrency: count,
  idleTimeout: must('a duration, such as "30s"', isDuration),
  maxAttempts: count,
});

const prefix: Rule = (name, path) =>
  /^[\w.-]+$/.test(name as string) && name !== DEMO_PREFIX
    ? []
    : [`${path} cannot have the prefix "${name as string}". Use letters, digits and dashes, and not "demo".`];

/** Throws one `InvalidConfig` with every problem. */
export function checkModelsConfig(config: ModelsConfig): void {
  const model: Rule = (id, path) => {
    try {
      splitModelId(String(id), config);
      return [];
    } catch (error) {
      return [`${path}: ${messageOf(error)}`];
    }
  };
  const real = must('a real model, not the demo', (id) => !String(id).startsWith(`${DEMO_PREFIX}/`));
  const prices = fields<Prices>({ input: price, output: price, cachedInput: price, cacheWrite: price }, [
    'input',
    'output',
  ]);
  const rules: Record<keyof ModelsConfig, Rule> = {
    providers: recordOf(provider, prefix),
    prices: recordOf(prices, model),
    fallbacks: recordOf(
      listOf((id, path) => [...model(id, path), ...real(id, path)]),
      model,
    ),
    demo: must('a function', (value) => typeof value === 'function'),
  };
  const problems = Object.entries(rules).flatMap(([name, rule]) => {
    const value = config[name as keyof ModelsConfig];
    return value === undefined ? [] : rule(value, name);
  });
  if (problems.length > 0) throw new AgentError('InvalidConfig', `In polder.config.ts, ${problems.join('\n')}`);
}
