// The AI SDK's real packages before a server on loopback. Each is given made-up credentials, so it looks for none.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json as readJson } from 'node:stream/consumers';
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createVertex } from '@ai-sdk/google-vertex';
import { EventStreamCodec } from '@smithy/eventstream-codec';
import { responseFormat, system, user, type ModelId } from 'polder';
import { fromAiSdk } from 'polder/config';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { modelProblem } from '../../src/models/find-provider.js';
import type { Wire } from '../support/stand-in-request.js';
import documented from './cloud.config.js';
import { answered, json, provider, spec, sse, weather } from './support.js';

type Answer = { raw: string | Buffer; status?: number; headers?: Record<string, string>; stalls?: boolean };

/** The gateway, with the prefix `sdk`. Answers are given in order, and the last repeats. */
async function through(create: (url: string) => (name: string) => unknown, ...answers: Answer[]) {
  const sent: { path?: string; headers: IncomingHttpHeaders; body: Wire; closed?: boolean }[] = [];
  const server = createServer(async (request, response) => {
    const { raw, status = 200, headers, stalls } = answers[Math.min(sent.length, answers.length - 1)]!;
    const entry = { path: request.url, headers: request.headers, body: await readJson(request), closed: false };
    sent.push(entry);
    response.on('close', () => (entry.closed = true)).writeHead(status, headers);
    if (stalls) response.write(raw);
    else response.end(raw);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const adapter = fromAiSdk(create(`http://127.0.0.1:${(server.address() as AddressInfo).port}`));
  const { ask, failure, deltas, warnings } = await provider([], { providers: { sdk: { adapter } } });
  return { ask, failure, deltas, warnings, sent };
}

const picture = user('Look', [{ type: 'image', mediaType: 'image/png', data: btoa('png') }]);

describe('Bedrock', () => {
  const model: ModelId = 'sdk/anthropic.claude-sonnet-4-6';
  const bedrock = (baseURL: string) =>
    createAmazonBedrock({
      baseURL,
      region: 'eu-west-1',
      // An empty key keeps it from reading one in the environment.
      apiKey: '',
      credentialProvider: async () => ({ accessKeyId: 'MADEUP', secretAccessKey: 'made-up', sessionToken: 'made-up' }),
    });
  const codec = new EventStreamCodec(
    (bytes) => Buffer.from(bytes).toString(),
    (text) => Buffer.from(text),
  );
  const events = (...list: Record<string, object>[]) => ({
    raw: Buffer.concat(
      list.flatMap(Object.entries).map(([type, body]) =>
        codec.encode({
          headers: {
            ':message-type': { type: 'string', value: 'event' },
            ':event-type': { type: 'string', value: type },
          },
          body: Buffer.from(JSON.stringify(body)),
        }),
      ),
    ),
  });
  const delta = (contentBlockIndex: number, delta: object) => ({ contentBlockDelta: { contentBlockIndex, delta } });
  const stop = (stopReason: string) => ({
    messageStop: { stopReason },
    metadata: { usage: { inputTokens: 10, outputTokens: 5, totalTokens: 19, cacheReadInputTokens: 4 } },
  });
  const rain = delta(0, { text: 'Rain.' });
  const calling = events(
    delta(0, { reasoningContent: { text: 'Hm.' } }),
    delta(0, { reasoningContent: { signature: 'signed' } }),
    { contentBlockStop: { contentBlockIndex: 0 } },
    { contentBlockStart: { contentBlockIndex: 1, start: { toolUse: { toolUseId: 'use_1', name: 'weather' } } } },
    delta(1, { toolUse: { input: '{"city":"Delft"}' } }),
    { contentBlockStop: { contentBlockIndex: 1 } },
    stop('tool_use'),
  );

  it('runs a tool loop, signed, with its reasoning sent back', async () => {
    const { ask, sent, deltas } = await through(bedrock, calling, events(rain, stop('end_turn')));
    const opening = [system('Be brief.'), picture];
    const reply = await ask(model, { messages: opening, tools: [weather], params: { maxOutputTokens: 99 } });
    expect(reply).toMatchObject({
      reasoning: 'Hm.',
      toolCalls: [{ id: 'use_1', name: 'weather', args: { city: 'Delft' } }],
      usage: { inputTokens: 14, outputTokens: 5, cachedInputTokens: 4 },
    });
    expect((await ask(model, { messages: [...opening, ...answered(reply)], tools: [weather] })).text).toBe('Rain.');
    expect(deltas.map(({ type }) => type)).toEqual(['reasoningDelta', 'textDelta']);
    expect(sent[0]).toMatchObject({
      path: '/model/anthropic.claude-sonnet-4-6/converse-stream',
      headers: { authorization: expect.stringMatching(/^AWS4-HMAC-SHA256 Credential=MADEUP\//) },
      body: { system: [{ text: 'Be brief.' }], inferenceConfig: { maxTokens: 99 } },
    });
    expect(sent[1]!.body.messages).toMatchObject([
      { content: [{ text: 'Look' }, { image: { format: 'png', source: { bytes: btoa('png') } } }] },
      {
        content: [
          { reasoningContent: { reasoningText: { signature: 'signed' } } },
          { toolUse: { toolUseId: 'use_1' } },
        ],
      },
      { content: [{ toolResult: { toolUseId: 'use_1', content: [{ text: 'rain' }] } }] },
    ]);
  });

  it('is made to call one tool, and is asked by instruction if it refuses that', async () => {
    const refusal = json({ message: "This model doesn't support the toolConfig.toolChoice.any field." }, 400);
    const { ask, sent, warnings } = await through(bedrock, refusal, calling);
    await ask(model, { tools: [spec('clock', z.object({})), weather], params: { toolChoice: { name: 'weather' } } });
    expect(sent.map(({ body }) => body.toolConfig)).toMatchObject([
      { tools: [{ toolSpec: { name: 'weather' } }], toolChoice: { any: {} } },
      { toolChoice: { auto: {} } },
    ]);
    expect(warnings).toHaveLength(1);
  });

  it.each<[string, Answer, object]>([
    ['a rate limit', json({ message: 'Slow' }, 429, { 'retry-after': '3' }), { retryable: true, retryAfterMs: 3000 }],
    [
      'a rate limit in the stream',
      events({ throttlingException: { message: 'Too many tokens, please wait before trying again.' } }),
      { retryable: true },
    ],
    [
      'a denial',
      json({ message: 'No access' }, 403),
      { retryable: false, message: expect.stringMatching('No access') },
    ],
    ['overflow', json({ message: 'Input is too long for requested model.' }, 400), { code: 'ContextLengthExceeded' }],
    [
      'a guardrail',
      events(rain, stop('guardrail_intervened')),
      { code: 'ContentFiltered', usage: { outputTokens: 5 } },
    ],
    ['a stream that was cut off', events(rain), { code: 'ModelFailed', retryable: true }],
  ])('reports %s', async (_name, answer, error) => {
    const { failure, sent } = await through(bedrock, answer);
    expect([await failure(model), sent.length]).toMatchObject([error, 1]);
  });

  it('needs no key and no URL of Polder, as the manual configures it', () => {
    expect(modelProblem('bedrock/any', documented, {})).toBeUndefined();
  });

  it('closes the socket when it is cancelled', async () => {
    const { ask, sent } = await through(bedrock, { ...events(rain), stalls: true });
    const controller = new AbortController();
    const onDelta = () => controller.abort(new Error('Cancelled'));
    await expect(ask(model, {}, { signal: controller.signal, onDelta })).rejects.toThrow('Cancelled');
    await expect.poll(() => sent[0]!.closed, { interval: 5 }).toBe(true);
  });
});

describe('Vertex', () => {
  const model: ModelId = 'sdk/gemini-3-pro';
  // With a key, the package does not use Google's search for credentials.
  const vertex = (baseURL: string) => createVertex({ baseURL, apiKey: 'made-up', project: 'p', location: 'l' });
  const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, thoughtsTokenCount: 2 };
  const says = (part: object, finishReason?: string, more = {}) => ({
    raw: sse({ candidates: [{ content: { role: 'model', parts: [part] }, finishReason, ...more }], usageMetadata }),
  });

  it("runs a tool loop, with the call's signature sent back", async () => {
    const call = { functionCall: { name: 'weather', args: { city: 'Delft' } }, thoughtSignature: 'signed' };
    const { ask, sent } = await through(vertex, says(call, 'STOP'), says({ text: 'Rain.' }, 'STOP'));
    const reply = await ask(model, { messages: [picture], tools: [weather] });
    expect(reply).toMatchObject({
      toolCalls: [{ name: 'weather', args: { city: 'Delft' } }],
      usage: { inputTokens: 10, outputTokens: 7, reasoningTokens: 2 },
    });
    expect((await ask(model, { messages: [picture, ...answered(reply)], tools: [weather] })).text).toBe('Rain.');
    expect(sent[1]!.headers['x-goog-api-key']).toBe('made-up');
    expect(sent[1]!.body.contents).toMatchObject([
      { parts: [{ text: 'Look' }, { inlineData: { mimeType: 'image/png', data: btoa('png') } }] },
      { parts: [call] },
      { parts: [{ functionResponse: { name: 'weather' } }] },
    ]);
  });

  it('gives structured output and citations, and takes its own options', async () => {
    const groundingMetadata = { groundingChunks: [{ web: { uri: 'https://example.com/a', title: 'A' } }] };
    const { ask, sent, warnings } = await through(
      vertex,
      says({ text: '{"value":[1]}' }, 'STOP', { groundingMetadata }),
    );
    const providerOptions = { vertex: { thinkingConfig: { thinkingBudget: 128 } } };
    const params = { responseFormat: responseFormat(z.array(z.number())), providerOptions, reasoning: 'low' } as const;
    expect(await ask(model, { params })).toMatchObject({
      text: '[1]',
      citations: [{ url: 'https://example.com/a', title: 'A' }],
    });
    expect(sent[0]!.body.generationConfig).toMatchObject({
      responseMimeType: 'application/json',
      ...providerOptions.vertex,
    });
    expect(warnings).toEqual([expect.stringContaining('takes no `reasoning`')]);
  });

  it('tells a reply at its limit from one that was cut off or blocked', async () => {
    const endings = ['MAX_TOKENS', undefined, 'SAFETY'].map((reason) => says({ text: 'Ra' }, reason));
    const { ask, failure } = await through(vertex, ...endings);
    expect([await ask(model), await failure(model), await failure(model)]).toMatchObject([
      { truncated: true },
      { retryable: true },
      { code: 'ContentFiltered' },
    ]);
  });

  it('takes a blocked prompt for a filter, and not for a cut stream', async () => {
    const { failure } = await through(vertex, {
      raw: sse({ promptFeedback: { blockReason: 'SAFETY' }, usageMetadata }),
    });
    expect(await failure(model)).toMatchObject({ code: 'ContentFiltered', retryable: false });
  });
});

describe('a model that is taken by its shape', () => {
  it("gets files in version 4's form, and a call that the provider ran is not run again", async () => {
    let options: Wire;
    const parts = [
      { type: 'tool-call', toolCallId: 'a', toolName: 'weather', input: '{}', providerExecuted: true },
      { type: 'finish', finishReason: { unified: 'stop', raw: 'stop' } },
    ];
    const doStream = async (given: object) => ((options = given), { stream: parts });
    const { ask } = await through(() => () => ({ specificationVersion: 'v4', doStream }));
    expect((await ask('sdk/a', { messages: [picture], params: { reasoning: 'low' } })).toolCalls).toEqual([]);
    expect([options.prompt[0].content[1].data, options.reasoning]).toEqual([
      { type: 'data', data: btoa('png') },
      'low',
    ]);
  });

  it("is retried after version 4's finish for a cut stream", async () => {
    const doStream = async () => ({ stream: [{ type: 'finish', finishReason: { unified: 'interrupted' } }] });
    const { failure } = await through(() => () => ({ specificationVersion: 'v4', doStream }));
    expect(await failure('sdk/a')).toMatchObject({ retryable: true });
  });

  it.each([
    ['The prompt is too long.', 'ContextLengthExceeded', false],
    ['Your input was flagged.', 'ContentFiltered', false],
    ['Too many requests.', 'ModelFailed', true],
    ['The region is missing.', 'ModelFailed', false],
  ])('is judged by its words if it throws "%s" without a status', async (message, code, retryable) => {
    const doStream = () => Promise.reject(new Error(message));
    const { failure } = await through(() => () => ({ specificationVersion: 'v3', doStream }));
    expect(await failure('sdk/a')).toMatchObject({ code, retryable });
  });

  it.each([
    [{ specificationVersion: 'v2', doStream: () => undefined }, 'not v2'],
    [undefined, 'no language model for "a"'],
  ])('is refused for good if it has another: %j', async (model, message) => {
    const { failure } = await through(() => () => model);
    expect(await failure('sdk/a')).toMatchObject({ retryable: false, message: expect.stringContaining(message) });
  });

  it('is no provider', () => {
    expect(() => fromAiSdk({} as never)).toThrow('not one of its models');
  });
});
