import { user, type AssistantMessage, type Message, type ModelId } from 'polder';
import type { ModelsConfig } from 'polder/config';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { createGateway } from '../../src/models/create-gateway.js';
import { ModelError, type ModelAttempt } from '../../src/models/gateway.js';
import { BUILT_IN_PROVIDERS } from '../../src/models/provider-table.js';
import { jsonSchemaOf } from '../../src/core/schema.js';
import type { ModelRequest } from '../../src/prompt/request.js';
import { startStandIn, type StandInAnswer, type StandInOptions } from '../support/stand-in.js';

export const CHAT: ModelId = 'openai-chat/gpt-5';
export const RESPONSES: ModelId = 'openai/gpt-5';
export const CLAUDE: ModelId = 'anthropic/claude-sonnet-4-6';
export const NEWEST_CLAUDE: ModelId = 'anthropic/claude-opus-5-5';
export const DEEPSEEK: ModelId = 'deepseek/deepseek-flash';
export const GEMINI: ModelId = 'gemini/gemini-3-pro';

export const PROTOCOLS = [CHAT, RESPONSES, CLAUDE];
export const DIALECTS: ModelId[] = [
  ...PROTOCOLS,
  NEWEST_CLAUDE,
  DEEPSEEK,
  GEMINI,
  'openrouter/vendor/model:free',
  'ollama/qwen3:8b',
  'azure/gpt-5.6',
];

export const spec = (name: string, schema: z.ZodType) => ({
  name,
  description: name,
  parameters: jsonSchemaOf(schema),
});
export const weather = spec('weather', z.object({ city: z.string() }));
export const callsWeather = { toolCalls: [{ name: 'weather', args: { city: 'Delft' } }] };

export const answered = (reply: AssistantMessage): Message[] => [
  reply,
  {
    role: 'tool',
    results: reply.toolCalls.map(({ id, name }) => ({ callId: id, name, result: { ok: true, value: 'rain' } })),
  },
];

export const sse = (...events: unknown[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

export const json = (body: unknown, status = 200, headers = {}) => ({ raw: JSON.stringify(body), status, headers });

/** The real gateway before a stand-in. Answers in a list are given in order, and the last repeats. */
export async function provider(answers: StandInAnswer[] | StandInOptions['reply'] = [], config: ModelsConfig = {}) {
  let given = 0;
  const inOrder = (list: StandInAnswer[]) => () => list[Math.min(given++, list.length - 1)];
  const standIn = await startStandIn({ reply: Array.isArray(answers) ? inOrder(answers) : answers });
  onTestFinished(() => standIn.close());
  const warnings: string[] = [];
  // The stand-in plays each provider at its own address, unless a test says `trusted: undefined`.
  const providers = { ...config.providers };
  for (const prefix of BUILT_IN_PROVIDERS.keys()) providers[prefix] = { trusted: true, ...providers[prefix] };
  const gateway = createGateway({ ...config, providers }, standIn.env, (message) => warnings.push(message));
  const deltas: Parameters<ModelAttempt['onDelta']>[0][] = [];

  const ask = (model: ModelId, request: Partial<ModelRequest> = {}, attempt: Partial<ModelAttempt> = {}) =>
    gateway.complete(
      { model, messages: [user('Hello')], tools: [], params: {}, ...request },
      {
        attempt: 1,
        node: 'test',
        signal: new AbortController().signal,
        onDelta: (delta) => deltas.push(delta),
        ...attempt,
      },
    );

  async function failure(...args: Parameters<typeof ask>) {
    const outcome = await ask(...args).catch((error: unknown) => error);
    if (outcome instanceof ModelError) return outcome;
    throw new Error(`A ModelError was expected, not ${JSON.stringify(outcome)}`, { cause: outcome });
  }
  return { ...standIn, gateway, deltas, warnings, ask, failure, last: () => standIn.requests.at(-1)! };
}
