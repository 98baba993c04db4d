import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { user, type ModelId } from 'polder';
import type { ModelsConfig } from 'polder/config';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import exampleConfig from '../../examples/models/polder.config.js';
import { createGateway } from '../../src/models/create-gateway.js';
import { findEndpoint, modelProblem, providerEntry } from '../../src/models/find-provider.js';
import { loadEnvFile } from '../../src/app/app-files.js';
import { tempFolder } from '../support/folders.js';
import { standInKey } from '../support/stand-in.js';
import { CHAT, CLAUDE, DEEPSEEK, PROTOCOLS, callsWeather, answered, json, provider, spec, weather } from './support.js';

afterEach(() => void vi.unstubAllEnvs());

describe('a model id', () => {
  it.each<[string, Record<string, string>, RegExp]>([
    ['antropic/claude', {}, /"antropic\/"\. Did you mean "anthropic"\? The prefixes are openai\/, .*demo\//],
    ['gpt-5', {}, /Write provider\/model.*The prefixes are/],
    ['openai/', {}, /not a model id/],
    ['constructor/x', {}, /unknown prefix/],
    [DEEPSEEK, { OPENAI_API_KEY: 'sk-other' }, /Set DEEPSEEK_API_KEY/],
    [CHAT, { OPENAI_API_KEY: ' ' }, /Set OPENAI_API_KEY/],
    [CHAT, { OPENAI_API_KEY: '“sk-quoted”' }, /^OPENAI_API_KEY holds a character/],
    [CHAT, { OPENAI_API_KEY: 'sk-a', OPENAI_BASE_URL: 'localhost:8000' }, /^OPENAI_BASE_URL is not a URL/],
    [
      CHAT,
      { OPENAI_API_KEY: 'sk-a', OPENAI_BASE_URL: 'http://me:sk-b@localhost' },
      /^OPENAI_BASE_URL holds a password/,
    ],
    ['azure/a', { AZURE_OPENAI_API_KEY: 'sk-a' }, /AZURE_BASE_URL.*AZURE_OPENAI_ENDPOINT/],
  ])('such as %s with %j is refused with the remedy', (model, env, problem) => {
    expect(modelProblem(model, {}, env)).toMatch(problem);
    expect(modelProblem(model, {}, env)).not.toContain('sk-');
  });

  it('needs no key for the demo or Ollama', () => {
    expect([modelProblem('demo/a', {}, {}), modelProblem('ollama/a', {}, {})]).toEqual([undefined, undefined]);
  });

  it('without a key fails the call, whatever fallbacks it has', async () => {
    const { failure, env, requests } = await provider([], { fallbacks: { [DEEPSEEK]: [CHAT] } });
    delete env.DEEPSEEK_API_KEY;
    expect(await failure(DEEPSEEK)).toMatchObject({
      retryable: false,
      message: expect.stringContaining('DEEPSEEK_API_KEY'),
    });
    expect(requests).toEqual([]);
  });
});

describe('an endpoint', () => {
  it.each([
    [DEEPSEEK, 'DEEPSEEK', '/', '/deepseek/chat/completions'],
    [DEEPSEEK, 'DEEPSEEK', '/v1//?version=2 ', '/deepseek/v1/chat/completions?version=2'],
    [CLAUDE, 'ANTHROPIC', '/', '/anthropic/v1/messages'],
    [CLAUDE, 'ANTHROPIC', '/v1/', '/anthropic/v1/messages'],
  ] as const)('of %s works when %s_BASE_URL ends in "%s"', async (model, stem, ending, path) => {
    const { ask, env, last } = await provider();
    env[`${stem}_BASE_URL`] += ending;
    await ask(model);
    expect(last().path).toBe(path);
  });

  it.each(['https://r.example/', 'https://r.example/openai/v1/'])("is found by Azure's own names from %s", (host) => {
    const env = { AZURE_OPENAI_ENDPOINT: host, AZURE_OPENAI_API_KEY: 'k' };
    const endpoint = findEndpoint('azure', providerEntry('azure', {}), env);
    expect(endpoint).toMatchObject({ baseUrl: 'https://r.example/openai/v1', headers: { 'api-key': 'k' } });
  });

  it("gets nothing that the SDKs would find in the process's environment", async () => {
    const { ask, requests, env, url } = await provider();
    for (const name of [
      'OPENAI_API_KEY',
      'OPENAI_ADMIN_KEY',
      'OPENAI_ORG_ID',
      'OPENAI_PROJECT_ID',
      'ANTHROPIC_AUTH_TOKEN',
    ])
      vi.stubEnv(name, 'AMBIENT');
    for (const stem of ['OPENAI', 'ANTHROPIC']) {
      vi.stubEnv(`${stem}_CUSTOM_HEADERS`, 'x-token: AMBIENT');
      vi.stubEnv(`${stem}_BASE_URL`, `${url}/AMBIENT`);
    }
    delete env.OLLAMA_API_KEY;
    for (const model of [DEEPSEEK, CLAUDE, 'ollama/a'] as const) await ask(model).catch(() => undefined);
    expect(requests).toHaveLength(3);
    expect(JSON.stringify(requests)).not.toContain('AMBIENT');
  });
});

describe('polder.config.ts', () => {
  it('adds a provider like another, with variables and headers of its own', async () => {
    const providers = { 'team-b': { like: 'deepseek', headers: { 'x-team': 'b' } } };
    const { ask, env, last, failure } = await provider([], { providers });
    expect((await failure('team-b/flash')).message).toContain('Set TEAM_B_API_KEY');
    Object.assign(env, { TEAM_B_API_KEY: standInKey('deepseek'), TEAM_B_BASE_URL: env.DEEPSEEK_BASE_URL });
    await ask('team-b/flash', { tools: [weather], params: { toolChoice: 'required' } });
    expect(last()).toMatchObject({ number: 1, headers: { 'x-team': 'b' } });
  });

  it('overrides a dialect, for a provider and for some of its models', async () => {
    const modelDialects = [{ match: /forced/, dialect: { toolChoice: 'named' as const } }];
    const { ask, requests } = await provider([], {
      providers: { gemini: { dialect: { toolChoice: 'auto' }, modelDialects } },
    });
    for (const model of ['gemini/a', 'gemini/forced'] as const)
      await ask(model, { tools: [weather], params: { toolChoice: 'required' } });
    expect(requests.map(({ body }) => body.tool_choice)).toEqual([undefined, 'required']);
  });

  it("takes an adapter of the user's own", async () => {
    const { ask } = await provider([], exampleConfig);
    expect(await ask('echo/a', { messages: [user('Anyone?')] })).toMatchObject({ text: 'Anyone?', model: 'echo/a' });
  });

  it.each([...PROTOCOLS, 'azure/a' as const])('calls a key function of %s for each attempt', async (model) => {
    const prefix = model.split('/')[0]!;
    const keys = [standInKey(prefix.replace('-chat', '')), 'expired-token', ''];
    const apiKey = async () => keys.shift() ?? Promise.reject(new Error('The vault is sealed.'));
    const { ask, failure, last } = await provider([], { providers: { [prefix]: { apiKey } } });
    await ask(model);
    expect(last().headers).not.toHaveProperty('api-key');
    expect((await failure(model)).message).toContain('Incorrect API key: [hidden]');
    expect(await failure(model)).toMatchObject({ retryable: false, message: expect.stringContaining('gave no key') });
    expect(await failure(model)).toMatchObject({ retryable: true, message: expect.stringContaining('is sealed') });
  });

  it('gives up on a key function that never answers', async () => {
    const deepseek = { apiKey: () => new Promise<string>(() => undefined), idleTimeout: 20 };
    const { failure } = await provider([], { providers: { deepseek } });
    expect(await failure(DEEPSEEK)).toMatchObject({ retryable: true });
  });

  it.each(PROTOCOLS)('sends the requests of %s through its own fetch, and no other', async (model) => {
    const signing: typeof fetch = (url, init) =>
      fetch(url, { ...init, headers: [...new Headers(init?.headers), ['x-signed', 'yes']] });
    const { ask, requests } = await provider([], { providers: { [model.split('/')[0]!]: { fetch: signing } } });
    await ask(model);
    await ask(DEEPSEEK);
    expect(requests.map(({ headers }) => headers['x-signed'])).toEqual(['yes', undefined]);
  });

  it("takes OpenRouter's own cost, unless it has prices", async () => {
    const usage = { prompt_tokens: 1e6, completion_tokens: 0, cost: 0.25 };
    const answer = json({ choices: [{ message: { content: 'Hi' } }], usage });
    const { ask } = await provider([answer], { prices: { 'openrouter/priced': { input: 3, output: 1 } } });
    const replies = await Promise.all([ask('openrouter/a'), ask('openrouter/priced'), ask(DEEPSEEK)]);
    expect(replies.map((reply) => reply.usage?.cost)).toEqual([0.25, 3, undefined]);
  });

  it('prices cached input and cache writes apart', async () => {
    const usage = { inputTokens: 1e6, outputTokens: 1e6, cachedInputTokens: 500_000, cacheWriteTokens: 250_000 };
    const prices = { [CLAUDE]: { input: 4, output: 20, cachedInput: 1, cacheWrite: 8 } };
    const { ask } = await provider([{ text: 'Hi', usage }], { prices });
    expect((await ask(CLAUDE)).usage).toEqual({ ...usage, cost: 1 + 0.5 + 2 + 20 });
    expect((await ask(CHAT)).usage).not.toHaveProperty('cost');
  });

  it('limits the requests open to one provider, and a waiting one can be cancelled', async () => {
    const waiting: (() => void)[] = [];
    const { ask, requests } = await provider(
      ({ dialect }) => (dialect === 'deepseek' ? new Promise((answer) => waiting.push(() => answer('Hi'))) : 'Hi'),
      { providers: { deepseek: { maxConcurrency: 2 } } },
    );
    const controller = new AbortController();
    const [first, second, cancelled, last] = [
      ask(DEEPSEEK),
      ask(DEEPSEEK),
      ask(DEEPSEEK, {}, { signal: controller.signal }),
      ask(DEEPSEEK),
    ];
    await expect.poll(() => waiting.length).toBe(2);
    await ask(CHAT);
    controller.abort(new Error('Cancelled'));
    await expect(cancelled).rejects.toThrow('Cancelled');
    expect(waiting).toHaveLength(2);
    for (const answer of waiting.splice(0)) answer();
    await expect.poll(() => waiting.length).toBe(1);
    waiting[0]!();
    await Promise.all([first, second, last]);
    expect(requests).toHaveLength(4);
  });

  it.each<[unknown, RegExp]>([
    [{ providers: { a: { baseURL: 'x' } } }, /providers\.a has no setting "baseURL"\. Did you mean "baseUrl"/],
    [
      { providers: { a: { maxConcurrency: 0, idleTimeout: 'long' } } },
      /maxConcurrency must be.*\n.*idleTimeout must be/,
    ],
    [{ providers: { a: { dialect: { toolChoice: true } } } }, /toolChoice must be one of named/],
    [{ providers: { 'a/': {} } }, /cannot have the prefix "a\/"/],
    [{ prices: { 'openai/a': { input: 1 } } }, /prices\.openai\/a\.output must be/],
    [{ fallbacks: { 'openai/a': ['opnai/b'] } }, /unknown prefix "opnai\/"/],
    [{ fallbacks: { 'openai/a': ['demo/b'] } }, /not the demo/],
  ])('is refused at once for %j', (config, message) => {
    const problem = expect.objectContaining({ code: 'InvalidConfig', message: expect.stringMatching(message) });
    expect(() => createGateway(config as ModelsConfig, {})).toThrow(problem);
  });
});

describe('the demo', () => {
  const model: ModelId = 'demo/any';

  it('plays canned replies, and says so when it makes one up, all for nothing', async () => {
    const { ask, requests } = await provider([], { demo: ({ node }) => (node === 'known' ? 'Canned.' : undefined) });
    expect(await ask(model, {}, { node: 'known' })).toMatchObject({ text: 'Canned.', model, usage: { cost: 0 } });
    expect((await ask(model)).text).toMatch(/^\[demo\]/);
    expect(requests).toEqual([]);
  });

  it('calls a tool only when it must, and prefers the one that ends the task', async () => {
    const { ask } = await provider();
    const called = async (request: Parameters<typeof ask>[1]) =>
      (await ask(model, request)).toolCalls.map(({ name }) => name);
    const params = { toolChoice: 'required' } as const;
    const other = spec('other', z.object({}));
    const messages = [
      user('Hi'),
      ...answered({ role: 'assistant', text: '', toolCalls: [{ id: 'a', ...callsWeather.toolCalls[0]! }] }),
    ];
    expect(await called({ tools: [weather] })).toEqual([]);
    expect(await called({ tools: [weather, other], params, messages })).toEqual(['other']);
    expect(await called({ tools: [weather, spec('finalize_task_result', z.object({}))], params })).toEqual([
      'finalize_task_result',
    ]);
  });
});

describe('a .env file', () => {
  const text = '\ufeffexport A="one two" # note\r\n\r\n# B=no\r\nB = \'x#y\'\r\nC=http://h/v1?a=b \r\nSET=file';
  const variables = { A: 'one two', B: 'x#y', C: 'http://h/v1?a=b' };

  it.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-16', Buffer.from(text, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(text, 'utf16le').swap16()],
  ])('is read in %s as people save it, and the environment wins', (_name, bytes) => {
    const [dir, env] = [tempFolder(), { SET: 'real' }];
    writeFileSync(join(dir, '.env'), bytes);
    loadEnvFile(dir, env);
    expect(env).toEqual({ ...variables, SET: 'real' });
  });

  it('is read again after an edit', () => {
    const [dir, env] = [tempFolder({ '.env': 'A=1\nB=2' }), {}];
    loadEnvFile(dir, env);
    writeFileSync(join(dir, '.env'), 'A=3');
    loadEnvFile(dir, env);
    expect(env).toEqual({ A: '3' });
  });

  it('may be missing, or a folder', () => {
    const [dir, env] = [tempFolder(), {}];
    loadEnvFile(dir, env);
    mkdirSync(join(dir, '.env'));
    loadEnvFile(dir, env);
    expect(env).toEqual({});
  });
});
