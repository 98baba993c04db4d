import fc from 'fast-check';
import { assistant, system, toolResults, user } from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { wireSchema } from '../../src/models/schemas/wire-schema.js';
import { hasLoneSurrogate, holds, nested, nestedJson, textOf } from '../support/properties.js';
import { CHAT, CLAUDE, PROTOCOLS, provider, spec, weather } from './support.js';

describe.each(PROTOCOLS)('%s', (model) => {
  it('is sent no lone surrogate, wherever the request has one', async () => {
    const { ask, last } = await provider(['{"a":"b"}']);
    await holds(
      fc.asyncProperty(
        textOf('a').map((text) => `${text}\ud83d`),
        fc.boolean(),
        async (text, offersTools) => {
          const result = { ok: true as const, value: { [text]: new Map([[text, text]]) } };
          const messages = [
            system(text),
            user(text, [{ type: 'file', name: text, mediaType: 'application/pdf', data: 'AAAA' }]),
            { ...assistant(text), model, toolCalls: [{ id: 'call_1', name: 'weather', args: { [text]: text } }] },
            toolResults([{ callId: 'call_1', name: 'weather', result }]),
          ];
          const schema = z.object({ [text]: z.string().describe(text) });
          const tools = offersTools ? [{ ...spec('weather', schema), description: text }] : [];
          const responseFormat = {
            name: 'result',
            schema: z.toJSONSchema(schema),
          };
          await ask(model, { messages, tools, params: { stopSequences: [text], responseFormat } });
          expect(hasLoneSurrogate(last().body)).toBe(false);
          expect(messages[0]).toEqual(system(text));
        },
      ),
      10,
    );
  });

  it("fails by name, with the call's usage, when arguments are nested too deeply", async () => {
    const calls = (depth: number) => ({ toolCalls: [{ name: 'weather', args: nested(depth) }] });
    const { ask, failure } = await provider([calls(256), calls(257)]);
    expect((await ask(model, { tools: [weather] })).toolCalls[0]!.args).toMatchObject(nested(256));
    expect(await failure(model, { tools: [weather] })).toMatchObject({
      code: 'PayloadTooLarge',
      message: expect.stringMatching(/arguments for "weather".* nested more than 256/),
      retryable: false,
      usage: { outputTokens: expect.any(Number) },
    });
  });
});

it('leaves a structured reply that is nested too deeply as it came', async () => {
  const { ask } = await provider([nestedJson(3000)]);
  const responseFormat = { name: 'result', schema: weather.parameters };
  expect((await ask(CHAT, { params: { responseFormat } })).text).toBe(nestedJson(3000));
});

it('refuses by name a body that is nested too deeply', async () => {
  const content = `[{"type":"tool_use","id":"a","name":"weather","input":${nestedJson(20_000)}}]`;
  const { failure } = await provider([{ raw: `{"type":"message","stop_reason":"tool_use","content":${content}}` }]);
  expect(await failure(CLAUDE, { tools: [weather] })).toMatchObject({ code: 'PayloadTooLarge' });
});

it('restores nested lists that fit two options at each level', () => {
  const list = { type: 'array', items: { $ref: '#' } };
  const value: unknown = JSON.parse(`${'['.repeat(100)}${']'.repeat(100)}`);
  expect(wireSchema({ anyOf: [list, { ...list, maxItems: 1 }] }).restore({ value })).toEqual(value);
});
