import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { sampleValue } from '../../src/models/schemas/sample-value.js';
import { jsonSchemaOf } from '../../src/core/schema.js';
import { nativeFormat } from '../support/stand-in-request.js';
import { CHAT, CLAUDE, DEEPSEEK, DIALECTS, RESPONSES, callsWeather, provider, spec, weather } from './support.js';

const tree = z.object({
  name: z.string(),
  note: z.string().optional(),
  get children() {
    return z.array(tree);
  },
});
const nested: z.ZodType = z.union([z.number(), z.array(z.lazy(() => nested))]);
const payment = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('card'), memo: z.string().nullable() }),
  z.object({ kind: z.literal('cash'), memo: z.string().optional() }),
]);

/** A schema, what a model writes for it, what the graph must get, and whether OpenAI's subset can say it. */
const CASES: [string, z.ZodType, unknown, unknown, boolean][] = [
  [
    'optional fields',
    z.object({ a: z.string().optional(), b: z.string().nullable(), c: z.number().default(1) }),
    { a: null, b: null, c: null },
    { b: null },
    true,
  ],
  [
    'fields that are optional and nullable',
    z.object({ stays: z.string().nullish(), cleared: z.string().nullish() }),
    { cleared: null },
    { cleared: null },
    false,
  ],
  [
    'unions',
    z.object({ all: z.array(payment) }),
    {
      all: [
        { kind: 'card', memo: null },
        { kind: 'cash', memo: null },
      ],
    },
    { all: [{ kind: 'card', memo: null }, { kind: 'cash' }] },
    true,
  ],
  ['a union at the root', payment, { value: { kind: 'cash', memo: null } }, { kind: 'cash' }, true],
  ['a list at the root', z.array(z.int().min(1)).min(1), { value: [1] }, [1], true],
  ['text at the root', z.enum(['yes', 'no']), { value: 'no' }, 'no', true],
  ['a field called value', z.object({ value: z.email() }), { value: 'a@b.nl' }, { value: 'a@b.nl' }, true],
  [
    'recursion',
    tree,
    { name: 'a', note: null, children: [{ name: 'b', note: null, children: [] }] },
    { name: 'a', children: [{ name: 'b', children: [] }] },
    true,
  ],
  ['recursion at a wrapped root', nested, { value: [1, [2]] }, [1, [2]], true],
  ['a record', z.record(z.string(), z.number().nullable()), { x: null }, { x: null }, false],
  ['a tuple', z.tuple([z.string(), z.number()]), { value: ['a', 1] }, ['a', 1], false],
  ['anything', z.object({ data: z.unknown() }), { data: { x: null } }, { data: { x: null } }, false],
];

const format = (schema: z.ZodType, examples?: string[]) => ({
  params: { responseFormat: { name: 'result', schema: jsonSchemaOf(schema), examples } },
});

describe.each(CASES)('a schema with %s', (_name, schema, written, wanted, isStrict) => {
  it('gives a reply in its own shape on every dialect, at the first request', async () => {
    const { ask, requests } = await provider([JSON.stringify(written)]);
    for (const model of DIALECTS) expect(JSON.parse((await ask(model, format(schema))).text)).toEqual(wanted);
    expect(requests).toHaveLength(DIALECTS.length);
    expect(requests.map(({ params }) => params.responseFormat?.schema.type)).toEqual(DIALECTS.map(() => 'object'));
    expect(requests.slice(0, 2).map(({ body }) => nativeFormat(body).strict)).toEqual([isStrict, isStrict]);
    expect(schema.safeParse(wanted).success).toBe(true);
  });

  it("gives a tool's arguments in its own shape on every dialect", async () => {
    const { ask, requests } = await provider([{ toolCalls: [{ name: 'save', args: written }] }]);
    for (const model of DIALECTS)
      expect((await ask(model, { tools: [spec('save', schema)] })).toolCalls[0]?.args).toEqual(wanted);
    expect(requests).toHaveLength(DIALECTS.length);
  });

  it('has a value that the demo makes up', () => {
    expect(schema.safeParse(sampleValue(jsonSchemaOf(schema))).error).toBeUndefined();
  });
});

describe('structured output', () => {
  const city = z.object({ city: z.string().min(2) });

  it('is JSON mode and an instruction on DeepSeek, and comes out of its fence', async () => {
    const { ask, last } = await provider(['Here:\n```json\n{"city": "Delft"}\n```']);
    expect((await ask(DEEPSEEK, format(city))).text).toBe('{"city":"Delft"}');
    expect(last().body.response_format).toEqual({ type: 'json_object' });
  });

  it('tells Anthropic in words what its subset cannot say', async () => {
    const { ask, last } = await provider();
    await ask(CLAUDE, format(city));
    expect(nativeFormat(last().body).schema.properties.city).toEqual({ type: 'string', description: '(minLength: 2)' });
  });

  it('shows examples in the shape that the model must write', async () => {
    const { ask, last } = await provider();
    await ask(RESPONSES, format(z.array(z.string()), ['["a"]']));
    expect(last().prompt[0]).toEqual({ role: 'system', text: 'Example of an answer: {"value":["a"]}' });
  });

  it.each(DIALECTS)('leaves %s free to call a tool', async (model) => {
    const { ask, last } = await provider([callsWeather]);
    expect(await ask(model, { ...format(city), tools: [weather] })).toMatchObject(callsWeather);
    expect(last().params.responseFormat).toBeDefined();
  });

  it('is asked for by instruction when the provider refuses the schema', async () => {
    const refusal = {
      status: 400,
      message: "'response_format' of type 'json_schema' is not supported with this model",
    };
    const { ask } = await provider(({ body }) => (body.response_format ? refusal : undefined));
    expect(JSON.parse((await ask(CHAT, format(city))).text)).toEqual({ city: 'demo city' });
  });

  it('is not strict beyond the size that Azure takes', async () => {
    const { ask, last } = await provider();
    await ask(
      'azure/big',
      format(z.object(Object.fromEntries(Array.from({ length: 101 }, (_, n) => [`f${n}`, z.string()])))),
    );
    expect(nativeFormat(last().body).strict).toBe(false);
  });
});
