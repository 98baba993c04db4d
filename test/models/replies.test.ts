import fc from 'fast-check';
import { system, user } from 'polder';
import { describe, expect, it } from 'vitest';
import { replyEvents } from '../support/stand-in-wire.js';
import {
  CHAT,
  CLAUDE,
  DIALECTS,
  GEMINI,
  PROTOCOLS,
  RESPONSES,
  callsWeather,
  json,
  provider,
  sse,
  weather,
} from './support.js';

const chunk = (delta: object, finish: string | null = null) => ({ choices: [{ delta, finish_reason: finish }] });

describe.each(DIALECTS)('%s', (model) => {
  it('streams text, and reports calls and usage', async () => {
    const usage = { inputTokens: 100, outputTokens: 30, cachedInputTokens: 60, reasoningTokens: 10 };
    const toolCalls = [...callsWeather.toolCalls, { name: 'weather', args: { city: '北京' } }];
    const { ask, deltas } = await provider([{ text: 'I will look.', toolCalls, usage }]);
    const reply = await ask(model, { tools: [weather] });
    expect(reply).toMatchObject({ text: 'I will look.', toolCalls, model });
    expect(reply.usage).toEqual(usage);
    expect(new Set(reply.toolCalls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
    expect(deltas.flatMap((delta) => (delta.type === 'textDelta' ? delta.text : []))).toEqual(['I ', 'will ', 'look.']);
  });

  it.each(['{"city":"De', '', '{"city":"Delft"}'])('marks a last call that the limit left as %j', async (cut) => {
    const toolCalls = [...callsWeather.toolCalls, { name: 'weather', args: null, malformedArgs: cut }];
    const { ask } = await provider([{ toolCalls, truncated: true }]);
    const reply = await ask(model, { tools: [weather] });
    expect(reply.truncated).toBe(true);
    expect(reply.toolCalls.map(({ args }) => args)).toEqual([{ city: 'Delft' }, null]);
    expect(reply.toolCalls[1]?.malformedArgs).toBeTypeOf('string');
  });
});

describe.each(PROTOCOLS)('a stream from %s', (model) => {
  const reply = { text: 'Grüße 🌧 北京', reasoning: 'Hm, 雨.', ...callsWeather };

  it('gives one result wherever its bytes are split, with any line ending', async () => {
    let form = { pieces: [1], ending: '\n' };
    const { ask } = await provider((request) => ({
      raw: replyEvents(request, reply).join('').replaceAll('\n', form.ending),
      pieces: form.pieces,
    }));
    const pieces = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1, maxLength: 200 });
    const forms = fc.record({ pieces, ending: fc.constantFrom('\n', '\r\n', '\r') });
    const property = fc.asyncProperty(forms, async (next) => {
      form = next;
      expect(await ask(model)).toMatchObject({ text: reply.text, ...callsWeather });
    });
    await fc.assert(property, { seed: 4, numRuns: 10, examples: [[form]] });
  });

  it('is a failure to retry wherever it is cut before its end', async () => {
    let share = 0;
    const { failure } = await provider((request) => {
      const whole = replyEvents(request, reply).join('');
      const end = whole.search(/"finish_reason":"|"response.completed"|"message_stop"/);
      return { raw: Buffer.from(whole.slice(0, Math.floor(end * share))) };
    });
    for (; share <= 1; share += 1 / 32)
      expect(await failure(model)).toMatchObject({ code: 'ModelFailed', retryable: true });
  });

  it('ends at its last event, though the server keeps it open', async () => {
    const { ask } = await provider((request) => ({ raw: replyEvents(request, reply).join(''), after: 'stall' }));
    expect((await ask(model)).text).toBe(reply.text);
  });
});

describe('call deltas', () => {
  const call = (index: number | undefined, id: string | undefined, name: string | undefined, args: string) => ({
    index,
    id,
    function: { name, arguments: args },
  });
  const _ = undefined;
  const [one, two] = ['{"n":1}', '{"n":2}'];

  it.each([
    ['no index', [call(_, 'a', 'pay', '{"n"'), call(_, _, _, ':1}'), call(_, 'b', 'pay', two)]],
    ['no index, interleaved', [call(_, 'a', 'pay', '{"n"'), call(_, 'b', 'pay', two), call(_, 'a', _, ':1}')]],
    ['an index, interleaved', [call(0, 'a', 'pay', '{"n"'), call(1, 'b', 'pay', two), call(0, _, _, ':1}')]],
    ['one index for all', [call(0, 'a', 'pay', one), call(0, 'b', 'pay', ''), call(0, _, _, two)]],
    ['one id for all', [call(0, 'a', 'pay', one), call(1, 'a', 'pay', two)]],
    ['one id and no index', [call(_, 'a', 'pay', one), call(_, 'a', 'pay', ''), call(_, 'a', _, two)]],
    [
      'id and name in every delta',
      [call(0, 'a', 'pay', '{"n"'), call(0, 'a', 'pay', ':1}'), call(0, 'a', 'pay', ''), call(1, 'b', 'pay', two)],
    ],
    ['a new id in every delta', [call(0, 'a', 'pay', '{"n"'), call(0, 'x', _, ':1}'), call(1, 'b', 'pay', two)]],
    ['blank ids', [call(0, '', 'pay', '{"n"'), call(0, '', '', ':1}'), call(1, ' ', 'pay', two)]],
    ['blank ids and no index', [call(_, '', 'pay', one), call(_, '', 'pay', two)]],
    ['a call sent twice', [call(0, 'a', 'pay', one), call(0, 'a', 'pay', one), call(1, 'b', 'pay', two)]],
  ])('with %s give two calls with ids of their own', async (_name, deltas) => {
    const { ask } = await provider([
      { raw: sse(...deltas.map((delta) => chunk({ tool_calls: [delta] })), chunk({}, 'stop')) },
    ]);
    const { toolCalls } = await ask(GEMINI);
    expect(toolCalls).toMatchObject([
      { name: 'pay', args: { n: 1 } },
      { name: 'pay', args: { n: 2 } },
    ]);
    expect(new Set(toolCalls.map(({ id }) => id.trim()).filter(Boolean)).size).toBe(2);
  });

  it('with no arguments mean an empty object, and with broken ones a call that cannot run', async () => {
    const calls = [call(0, 'a', 'now', ''), call(1, 'b', 'pay', "{n: 'one'}")];
    const { ask } = await provider([{ raw: sse(chunk({ tool_calls: calls }, 'tool_calls'), '[DONE]') }]);
    expect((await ask(CHAT)).toolCalls).toEqual([
      { id: 'a', name: 'now', args: {} },
      { id: 'b', name: 'pay', args: null, malformedArgs: "{n: 'one'}" },
    ]);
  });
});

describe('a whole body in answer to a request for a stream', () => {
  const chatCall = { id: 'a', function: { name: 'weather', arguments: { city: 'Delft' } } };
  const items = [
    { type: 'message', id: 'm', content: [{ type: 'output_text', text: 'Hi' }] },
    { type: 'function_call', call_id: 'a', name: 'weather', arguments: '{"city":"Delft"}' },
  ];
  const blocks = [
    { type: 'text', text: 'Hi' },
    { type: 'tool_use', id: 'a', name: 'weather', input: { city: 'Delft' } },
  ];

  it.each([
    [
      CHAT,
      {
        choices: [{ message: { content: 'Hi', tool_calls: [chatCall] } }],
        usage: { prompt_tokens: 5, completion_tokens: 2 },
      },
    ],
    [RESPONSES, { status: 'completed', error: null, output: items, usage: { input_tokens: 5, output_tokens: 2 } }],
    [CLAUDE, { content: blocks, stop_reason: 'tool_use', usage: { input_tokens: 5, output_tokens: 2 } }],
  ])('is read from %s, whatever its content type', async (model, body) => {
    const raw = `\n\n${JSON.stringify(body, null, 2)}`;
    const { ask, deltas } = await provider([{ raw, headers: { 'content-type': 'text/event-stream' }, pieces: [9] }]);
    expect(await ask(model)).toMatchObject({ text: 'Hi', ...callsWeather, usage: { inputTokens: 5, outputTokens: 2 } });
    expect(deltas).toEqual([{ type: 'textDelta', text: 'Hi' }]);
  });
});

it('applies stop sequences itself on Responses', async () => {
  const { ask } = await provider(['One. STOP Two.']);
  expect((await ask(RESPONSES, { params: { stopSequences: ['never', 'STOP'] } })).text).toBe('One. ');
});

describe('a moderation model', () => {
  const request = {
    messages: [system('Judge this.'), user('Something vile')],
    params: { responseFormat: { name: 'moderation', schema: {} } },
  };

  it('is asked at its own endpoint', async () => {
    const { ask, last } = await provider([
      json({ results: [{ flagged: true, categories: { hate: true, sexual: false } }] }),
    ]);
    const { text } = await ask('openai/omni-moderation-latest', request);
    expect(JSON.parse(text)).toEqual({ isHarmful: true, categories: ['hate'] });
    expect(last()).toMatchObject({ api: 'moderations', body: { input: 'Something vile' } });
  });

  it('fails when it gives no verdict', async () => {
    const { failure } = await provider([json({ results: [] })]);
    expect((await failure('openai/omni-moderation-latest', request)).code).toBe('ModelFailed');
  });
});
