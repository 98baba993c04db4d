import { tool, workflowTool, type AnySchema, type Schema } from 'polder';
import { describe, expect, expectTypeOf, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import * as v3 from 'zod/v3';
import * as v4 from 'zod/v4';
import * as v4Mini from 'zod/v4-mini';
import { fromJson } from '../../src/core/from-json.js';
import { jsonSchemaOf, validate } from '../../src/core/schema.js';
import { echo, load } from './sources.js';

function payment(entry: unknown) {
  const { object, string, number, array, optional, date, bigint, set } = entry as typeof mini;
  const party = object({ iban: string() });
  return object({
    from: party,
    to: party,
    amounts: array(number()),
    memo: optional(string()),
    at: date(),
    id: bigint(),
    tags: set(string()),
  });
}

describe.each([
  ['zod/v4', v4],
  ['zod/mini', mini],
  ['zod/v4-mini', v4Mini],
  ['zod/v3', v3],
])('%s', (_, entry) => {
  test('is described as zod describes the same schema', () => {
    expect(jsonSchemaOf(payment(entry))).toEqual(jsonSchemaOf(payment(z)));
  });

  test('takes the JSON that its description asks for', async () => {
    const party = { iban: 'NL1' };
    const given = {
      from: party,
      to: party,
      amounts: [],
      at: '2026-01-02T00:00:00Z',
      id: '9007199254740993',
      tags: ['a'],
    };
    expect(await validate(fromJson(payment(entry)), given, 'InvalidInput', '')).toMatchObject({
      value: { at: new Date('2026-01-02'), id: 9007199254740993n, tags: new Set(['a']) },
    });
  });
});

test('a schema of zod 3 keeps its descriptions, its recursion and what it does with unknown fields', () => {
  const tree: v3.ZodTypeAny = v3.object({ children: v3.array(v3.lazy(() => tree)).describe('Below it') }).strict();
  expect(jsonSchemaOf(tree)).toMatchObject({
    properties: { children: { items: { $ref: '#' }, description: 'Below it' } },
    additionalProperties: false,
  });
  expect(jsonSchemaOf(v3.object({}).passthrough())).toEqual(jsonSchemaOf(z.looseObject({})));
});

test('the types of every entry reach a tool, and a Schema still describes itself', () => {
  const options = { name: 'typed', description: '' };
  workflowTool({
    ...options,
    input: mini.object({ a: mini.string() }),
    execute: ({ a }) => expectTypeOf(a).toBeString(),
  });
  workflowTool({ ...options, input: v3.object({ a: v3.number() }), execute: ({ a }) => expectTypeOf(a).toBeNumber() });
  const schema: Schema = z.string();
  expect(schema['~standard'].jsonSchema.input({ target: 'draft-07' })).toMatchObject({ type: 'string' });
});

test.each([
  [{ city: z.string() }, /is a plain object of schemas\. Wrap it in z\.object\(\)/],
  [{ type: 'object' }, /is a JSON Schema/],
  [undefined, /is not a schema/],
  [
    { '~standard': { version: 1, vendor: 'valibot', validate: () => ({}) } },
    /is a schema of valibot that cannot describe itself/,
  ],
  [z.lazy(() => JSON.parse('{')), /cannot be written as JSON Schema: .*JSON/],
])("a tool's input that cannot work is refused with the tool's name: %#", (input, reason) => {
  const declare = () => tool({ name: 'pay', description: '', effect: 'read', input: input as AnySchema, execute() {} });
  expect(declare).toThrow(new RegExp(`^Tool "pay" has an input that ${reason.source}`));
});

test("an agent's schema that cannot work is refused with the agent's name", async () => {
  const agents = `export const echo = ${echo('output: { text: z.string() }')};`;
  await expect(load({ 'agents.ts': agents })).rejects.toThrow(/echo: Its output is a plain object of schemas/);
});
