import { inspect } from 'node:util';
import type { ModelId } from 'polder';
import { describe, expect, it } from 'vitest';
import { standInKey, startStandIn, type StandInAnswer } from '../support/stand-in.js';
import { CHAT, CLAUDE, DEEPSEEK, GEMINI, PROTOCOLS, RESPONSES, json, provider, sse } from './support.js';

const long = 'One two three four five six seven eight.';
const started = { choices: [{ delta: { content: 'Hi' } }] };
const finished = (reason: string) => ({
  raw: sse(started, { choices: [{ delta: {}, finish_reason: reason }] }, '[DONE]'),
});
const prefixOf = (model: ModelId) => model.split('/')[0]!;

describe.each(PROTOCOLS)('%s', (model) => {
  it.each([
    ...[408, 409, 429, 500, 503, 529].map((status) => [status, true] as const),
    ...[400, 401, 402, 403, 404, 413, 422].map((status) => [status, false] as const),
  ])("reports %i once, with the provider's message and request id", async (status, retryable) => {
    const { failure, requests } = await provider([{ status, message: 'Its own words' }]);
    const error = await failure(model);
    expect(error).toMatchObject({ code: 'ModelFailed', retryable });
    expect(error.message).toMatch(new RegExp(`^${model}: Its own words .*status ${status}.*request req_1`));
    expect(requests).toHaveLength(1);
  });

  it.each(['cut', 'reset'] as const)('takes a stream that is %s half way for a failure', async (fault) => {
    const { failure } = await provider([{ text: long, fault }]);
    expect(await failure(model)).toMatchObject({ retryable: true, message: expect.stringContaining('req_1') });
  });

  it.each<[string, StandInAnswer | Promise<never>]>([
    ['a stream that goes silent', { text: long, fault: 'stall' }],
    ['a JSON body that goes silent', { raw: '{"id":', after: 'stall' }],
    ['an error body that goes silent', { raw: '{"error":', status: 500, after: 'stall' }],
    ['a server that never answers', new Promise<never>(() => undefined)],
  ])('gives up on %s, and closes the socket', async (_name, answer) => {
    const config = { providers: { [prefixOf(model)]: { idleTimeout: 400 } } };
    const { failure, requests } = await provider(() => answer, config);
    expect(await failure(model)).toMatchObject({ retryable: true, message: expect.stringContaining('idleTimeout') });
    await expect.poll(() => requests.every(({ closed }) => closed)).toBe(true);
  });

  it('closes the socket when it is cancelled', async () => {
    const { ask, last } = await provider([{ text: long, fault: 'stall' }]);
    const controller = new AbortController();
    const onDelta = () => controller.abort(new Error('Cancelled'));
    await expect(ask(model, {}, { signal: controller.signal, onDelta })).rejects.toThrow('Cancelled');
    await expect.poll(() => last().closed, { timeout: 2000 }).toBe(true);
  });

  it('has a code for a refusal, which is paid for', async () => {
    const usage = { inputTokens: 1_000_000, outputTokens: 0 };
    const { failure } = await provider([{ refusal: 'Not that.', usage }], {
      prices: { [model]: { input: 2, output: 9 } },
    });
    const error = await failure(model);
    expect(error).toMatchObject({ code: 'ModelRefused', retryable: false, usage: { ...usage, cost: 2 } });
    expect(error.message).toContain('Not that.');
  });

  it('keeps the key out of an error that quotes it', async () => {
    const { failure } = await provider(({ headers }) => ({ status: 401, message: `Bad key ${headers.authorization}` }));
    const error = await failure(model);
    expect(error.message).toContain('Bad key Bearer [hidden]');
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain('sk-stand-in');
  });

  it('names the host that cannot be reached', async () => {
    const { failure, close, url } = await provider();
    await close();
    expect(await failure(model)).toMatchObject({
      retryable: true,
      message: expect.stringContaining(new URL(url).host),
    });
  });

  it('follows no redirect', async () => {
    const elsewhere = await startStandIn();
    const { failure } = await provider([{ status: 307, headers: { location: `${elsewhere.url}/azure/responses` } }]);
    expect((await failure(model)).message).toContain('status 307');
    expect(elsewhere.requests).toEqual([]);
    await elsewhere.close();
  });
});

it('waits for a slow stream as long as something arrives', async () => {
  const config = { providers: { deepseek: { idleTimeout: 1500 } } };
  const { ask } = await provider([{ text: long, chunkDelayMs: 120 }], config);
  expect((await ask(DEEPSEEK)).text).toBe(long);
});

describe('an error', () => {
  const failed = (error: object) => ({ raw: sse({ type: 'response.failed', response: { status: 'failed', error } }) });
  const stopped = (reason: string) => json({ content: [], stop_reason: reason });

  it.each<[string, ModelId, StandInAnswer, string, boolean]>([
    ['an exhausted quota', CHAT, { status: 429, code: 'insufficient_quota' }, 'ModelFailed', false],
    ['a spend limit', CHAT, { status: 429, code: 'project_spend_limit_exceeded' }, 'ModelFailed', false],
    [
      "Anthropic's spend limit",
      CLAUDE,
      json({ error: { details: { error_code: 'enforced_spend_limit_reached' } } }, 429),
      'ModelFailed',
      false,
    ],
    ['402 with a wait', 'openrouter/a/b', { status: 402, headers: { 'retry-after': '3' } }, 'ModelFailed', true],
    ['advice not to retry', CLAUDE, { status: 500, headers: { 'x-should-retry': 'false' } }, 'ModelFailed', false],
    ['advice to retry', CLAUDE, { status: 403, headers: { 'x-should-retry': 'true' } }, 'ModelFailed', true],
    ['a wait of a week', CHAT, { status: 429, headers: { 'retry-after': '604800' } }, 'ModelFailed', false],
    ["a proxy's page", CHAT, { status: 502, raw: '<html>Bad Gateway</html>' }, 'ModelFailed', true],
    ['a page inside a 200', CHAT, { raw: '<html><title>Log in</title></html>' }, 'ModelFailed', true],
    ['an empty 200', CLAUDE, { raw: '' }, 'ModelFailed', true],
    ['502 inside a 200', 'openrouter/a/b', json({ error: { code: 502, message: 'Down' } }), 'ModelFailed', true],
    [
      '400 after the finish',
      'openrouter/a/b',
      { raw: sse({ choices: [{ finish_reason: 'stop' }] }, { error: { code: 400 } }) },
      'ModelFailed',
      false,
    ],
    [
      'overload in a stream',
      CLAUDE,
      { raw: sse({ type: 'error', error: { type: 'overloaded_error' } }) },
      'ModelFailed',
      true,
    ],
    ['a failed response', RESPONSES, failed({ code: 'server_error' }), 'ModelFailed', true],
    ['quota in a stream', RESPONSES, { raw: sse({ type: 'error', code: 'insufficient_quota' }) }, 'ModelFailed', false],
    ['a lack of resources', DEEPSEEK, finished('insufficient_system_resource'), 'ModelFailed', true],
    ['a schema not kept', CLAUDE, stopped('schema_enforcement_failed'), 'ModelFailed', true],
    ['a filtered prompt', 'azure/a', { status: 400, code: 'content_filter' }, 'ContentFiltered', false],
    ['a filtered reply', CHAT, finished('content_filter'), 'ContentFiltered', false],
    [
      'a filtered response',
      RESPONSES,
      json({ status: 'incomplete', output: [], incomplete_details: { reason: 'content_filter' } }),
      'ContentFiltered',
      false,
    ],
    ['a reply that Gemini blocks', GEMINI, finished('PROHIBITED_CONTENT'), 'ContentFiltered', false],
    [
      'an image for a model without eyes',
      CHAT,
      { status: 500, message: 'image input is not supported' },
      'ModelFailed',
      false,
    ],
    ['overflow in a stream', RESPONSES, failed({ code: 'context_length_exceeded' }), 'ContextLengthExceeded', false],
    ['overflow while writing', CLAUDE, stopped('model_context_window_exceeded'), 'ContextLengthExceeded', false],
    ['overflow at Anthropic', CLAUDE, { status: 400, message: 'prompt is too long' }, 'ContextLengthExceeded', false],
    [
      'overflow at Gemini',
      GEMINI,
      { status: 400, message: 'The input token count (9) exceeds the maximum' },
      'ContextLengthExceeded',
      false,
    ],
    [
      'overflow at vLLM',
      CHAT,
      json({ object: 'error', message: 'Over the maximum context length' }, 400),
      'ContextLengthExceeded',
      false,
    ],
    ['overflow at llama.cpp', CHAT, { status: 500, code: 'exceed_context_size_error' }, 'ContextLengthExceeded', false],
  ])('that is %s', async (_name, model, answer, code, retryable) => {
    const { failure } = await provider([answer]);
    expect(await failure(model)).toMatchObject({ code, retryable });
  });

  it.each<[Record<string, string>, number | undefined]>([
    [{ 'retry-after': '7' }, 7000],
    [{ 'retry-after': '7', 'retry-after-ms': '250' }, 250],
    [{ 'retry-after': '1', 'retry-after-ms': '0' }, 1000],
    [{ 'retry-after': 'soon' }, undefined],
  ])('with %j asks for a wait of %s ms', async (headers, wait) => {
    const { failure } = await provider([{ status: 429, headers }]);
    expect((await failure(CHAT)).retryAfterMs).toBe(wait);
  });

  it("takes its wait from a date, or from Gemini's body", async () => {
    const headers = { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() };
    const gemini = json([{ error: { code: 429, message: 'Slow down', details: [{}, { retryDelay: '2.5s' }] } }], 429);
    const { failure } = await provider([{ status: 429, headers }, gemini]);
    expect(Math.round((await failure(CHAT)).retryAfterMs! / 600_000)).toBe(6);
    expect(await failure(GEMINI)).toMatchObject({ retryAfterMs: 2500, message: expect.stringContaining('Slow down') });
  });

  it.each([
    ['Please try again in 6.5s.', 6500],
    ['Please try again in 1m20s. Visit', 80_000],
    ['Please try again in 174ms.', 174],
    ['Please retry after 20 seconds.', 20_000],
    ['Please try again in a while.', undefined],
  ])('inside a stream that says "%s" asks for %s ms', async (message, retryAfterMs) => {
    const { failure } = await provider([failed({ code: 'rate_limit_exceeded', message })]);
    expect(await failure(RESPONSES)).toMatchObject({ retryable: true, retryAfterMs });
  });

  it.each<[string, ModelId, StandInAnswer]>([
    ['a rate limit', CHAT, { status: 429 }],
    ['a rate limit that always asks for a second', CHAT, { status: 429, headers: { 'retry-after': '1' } }],
    ['a rate limit inside a stream', RESPONSES, failed({ code: 'rate_limit_exceeded' })],
    ['an overload', CLAUDE, { status: 529 }],
    ["Gemini's overload", GEMINI, { status: 503, message: 'The model is overloaded.' }],
  ])('that is %s is retried for two minutes', async (_name, model, answer) => {
    const { failure } = await provider([answer]);
    let waited = 0;
    for (let attempt = 1; attempt < 20; attempt++) {
      const { retryable, retryAfterMs } = await failure(model, {}, { attempt });
      if (!retryable) break;
      // The model activity's retry policy.
      waited += retryAfterMs ?? Math.min(500 * 2 ** (attempt - 1), 60_000);
    }
    expect(Math.floor(waited / 60_000)).toBe(2);
  });

  it('is final at the last attempt', async () => {
    const { failure } = await provider([{ status: 500 }], { providers: { deepseek: { maxAttempts: 2 } } });
    const retried = async (model: ModelId, attempt: number) => (await failure(model, {}, { attempt })).retryable;
    expect([await retried(CLAUDE, 4), await retried(CLAUDE, 5), await retried(DEEPSEEK, 2)]).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe('fallbacks', () => {
  const config = { fallbacks: { [CLAUDE]: [DEEPSEEK] }, prices: { [DEEPSEEK]: { input: 1e6, output: 0 } } };

  it('void what was streamed, and answer with their own key at their own price', async () => {
    const usage = { inputTokens: 3, outputTokens: 1 };
    const { ask, deltas, last } = await provider(
      [
        { text: long, fault: 'cut' },
        { text: 'Here.', reasoning: '', usage },
      ],
      config,
    );
    expect(await ask(CLAUDE)).toMatchObject({ text: 'Here.', model: DEEPSEEK, usage: { cost: 3 } });
    expect(deltas.slice(-2)).toEqual([{ type: 'restart' }, { type: 'textDelta', text: 'Here.' }]);
    expect(JSON.stringify(last().headers)).not.toContain(standInKey('anthropic'));
  });

  it('are not asked to get around a refusal', async () => {
    const { failure, requests } = await provider([{ refusal: 'No.' }], config);
    expect([(await failure(CLAUDE)).code, requests.length]).toEqual(['ModelRefused', 1]);
  });

  it.each(['bio_policy', 'cyber_policy', 'invalid_prompt', 'misalignment_policy_violation'])(
    'are not asked to get around a block for %s',
    async (code) => {
      const inStream = { raw: sse({ type: 'response.failed', response: { error: { code, message: 'No.' } } }) };
      for (const answer of [inStream, { status: 400, code }, { status: 403, code }]) {
        const { failure, requests } = await provider([answer, 'Here.'], { fallbacks: { [RESPONSES]: [DEEPSEEK] } });
        expect(await failure(RESPONSES)).toMatchObject({ code: 'ContentFiltered', retryable: false });
        expect(requests).toHaveLength(1);
      }
    },
  );

  it.each([
    'This content was flagged for possible cybersecurity risk.',
    'Your request was rejected as a result of our safety system.',
    'Content violates usage guidelines.',
    'The response was blocked by a guardrail.',
  ])('are not asked to get around a block that has no code: %s', async (message) => {
    const { failure, requests } = await provider([{ status: 403, message }, 'Here.'], config);
    expect([(await failure(CLAUDE)).code, requests.length]).toEqual(['ContentFiltered', 1]);
  });

  it('are retried without the model whose failure was final', async () => {
    const { ask, failure, requests } = await provider([{ status: 401 }, { status: 503 }, 'Here.'], config);
    expect(await failure(CLAUDE)).toMatchObject({
      retryable: true,
      message: expect.stringMatching(/401.* Then deepseek.*503/),
    });
    expect((await ask(CLAUDE, {}, { attempt: 2 })).text).toBe('Here.');
    expect(requests.map(({ dialect }) => dialect)).toEqual(['anthropic', 'deepseek', 'deepseek']);
  });
});
