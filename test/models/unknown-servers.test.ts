import { responseFormat, type ModelId } from 'polder';
import type { ProviderConfig } from 'polder/config';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { dialectOf } from '../../src/models/find-dialect.js';
import { providerEntry } from '../../src/models/find-provider.js';
import { nativeChoice, nativeFormat } from '../support/stand-in-request.js';
import { CHAT, PROTOCOLS, RESPONSES, provider, spec, sse, weather } from './support.js';

const clock = spec('clock', z.object({}));
const format = responseFormat(z.object({ total: z.number() }));

const unknown = (model: ModelId, answers: Parameters<typeof provider>[0] = [], more: ProviderConfig = {}) =>
  provider(answers, { providers: { [model.split('/')[0]!]: { trusted: undefined, ...more } } });

it.each([
  ['openai', 'https://api.openai.com/v1', true],
  ['openai', 'https://eu.api.openai.com/v1', true],
  ['openai', 'https://api.openai.com.example/v1', false],
  ['openai-chat', 'http://localhost:8000/v1', false],
  ['anthropic', 'https://api.anthropic.com', true],
  ['anthropic', 'https://api.deepseek.com/anthropic', false],
  ['azure', 'https://r.openai.azure.com/openai/v1', true],
  ['team-b', 'https://api.anthropic.com', true],
  ['vllm', 'https://api.openai.com/v1', false],
])('%s/ at %s is trusted: %s', (prefix, url, isTrusted) => {
  const entry = providerEntry(prefix, { providers: { 'team-b': { like: 'anthropic' }, vllm: {} } });
  expect(dialectOf(entry, 'a', url).toolChoice).toBe(isTrusted ? 'named' : 'required');
});

describe.each(PROTOCOLS)('%s at an unknown address', (model) => {
  it('is offered only the tool that it must call, unless its dialect says that it honours a name', async () => {
    const request = { tools: [weather, clock], params: { toolChoice: { name: 'clock' } } };
    const doubted = await unknown(model);
    await doubted.ask(model, request);
    expect([nativeChoice(doubted.last().body), doubted.last().tools]).toMatchObject(['required', [{ name: 'clock' }]]);
    const known = await unknown(model, [], { dialect: { toolChoice: 'named' } });
    await known.ask(model, request);
    expect([nativeChoice(known.last().body), known.last().tools.length]).toEqual([{ name: 'clock' }, 2]);
  });

  it('is also told the schema, and beside tools is only told', async () => {
    const { ask, requests } = await unknown(model);
    for (const tools of [[], [weather]]) await ask(model, { tools, params: { responseFormat: format } });
    expect(requests.map(({ body }) => nativeFormat(body) !== undefined)).toEqual([true, false]);
    for (const { prompt } of requests) expect(prompt[0]).toMatchObject({ text: expect.stringContaining('"total"') });
  });
});

it("gets the output limit under its older name, unless the model is OpenAI's or the server refuses", async () => {
  const message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead";
  const { ask, requests } = await unknown(CHAT, ({ body }) =>
    body.model === 'alias' && body.max_tokens ? { status: 400, message } : 'Hi',
  );
  for (const name of ['qwen3', 'gpt-5', 'alias']) await ask(`openai-chat/${name}`, { params: { maxOutputTokens: 9 } });
  expect(requests.map(({ body }) => 'max_tokens' in body)).toEqual([true, false, true, false]);
});

it('has a completed response that is as long as the limit taken for cut off', async () => {
  const { ask } = await unknown(RESPONSES, [{ text: 'One two', usage: { inputTokens: 1, outputTokens: 9 } }]);
  const cut = async (maxOutputTokens: number) => (await ask(RESPONSES, { params: { maxOutputTokens } })).truncated;
  expect([await cut(9), await cut(10)]).toEqual([true, undefined]);
});

describe('a stream without a finish reason', () => {
  const text = { choices: [{ delta: { content: 'Hello.' }, finish_reason: null }] };
  const usage = { choices: [], usage: { prompt_tokens: 1, completion_tokens: 9 } };
  const call = (written: string) => ({
    choices: [{ delta: { tool_calls: [{ id: 'a', function: { name: 'weather', arguments: written } }] } }],
  });

  it.each([[[text, usage, '[DONE]']], [[text, '[DONE]']], [[text, usage]]])(
    'is whole if it ends: %#',
    async (events) => {
      const { ask } = await provider([{ raw: sse(...events) }]);
      const { text, truncated } = await ask(CHAT);
      expect([text, truncated]).toEqual(['Hello.', undefined]);
    },
  );

  it.each([[[text]], [[{ ...usage, ...text }]], [[usage, '[DONE]']]])(
    'is retried if cut or empty: %#',
    async (events) => {
      const { failure } = await provider([{ raw: sse(...events) }]);
      expect(await failure(CHAT)).toMatchObject({ retryable: true });
    },
  );

  it('is cut off at the output limit', async () => {
    const { ask } = await provider([{ raw: sse(text, usage, '[DONE]') }]);
    expect(await ask(CHAT, { params: { maxOutputTokens: 9 } })).toMatchObject({ truncated: true });
  });

  it('has a call that can run only if its arguments are whole', async () => {
    const { ask } = await provider(
      ['{"city":"Delft"}', '{"city":', ''].map((args) => ({ raw: sse(call(args), '[DONE]') })),
    );
    const args = async () => (await ask(CHAT, { tools: [weather] })).toolCalls[0]!.args;
    expect([await args(), await args(), await args()]).toEqual([{ city: 'Delft' }, null, null]);
  });
});
