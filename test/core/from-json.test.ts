import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { fromJson } from '../../src/core/from-json.js';
import { parseJson } from '../../src/core/json.js';
import { identityOf, jsonSchemaOf, validateNow } from '../../src/core/schema.js';

const ID = '7300000000000000123';
const MAY = new Date('2031-05-01T00:00:00Z');

/** What a field of this schema makes of this JSON: its value, or the complaint. */
function read(field: z.ZodType, json: string) {
  const given = parseJson(`{"at":${json}}`)?.value;
  const result = validateNow(fromJson(z.object({ at: field })), given, 'InvalidToolCall', 'No');
  return result.ok ? result.value.at : result.error.message;
}

const task = z.object({
  due: z.date().optional(),
  get steps() {
    return z.array(task);
  },
});
const event = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('note'), when: z.string() }),
  z.object({ kind: z.literal('meeting'), when: z.date() }),
]);

describe('what JSON lacks', () => {
  it.each<[string, z.ZodType, string, unknown]>([
    ['a date', z.date(), '"2031-05-01T02:00:00+02:00"', MAY],
    ['a day', z.date().min(MAY).describe('From'), '"2031-05-01"', MAY],
    ['a date behind wrappers', z.date().nullable().default(new Date(0)).readonly(), '"2031-05-01"', MAY],
    ['a date with a fallback', z.date().catch(new Date(0)), '"2031-05-01"', MAY],
    ['a date before a transform', z.date().transform((date) => date.getUTCFullYear()), '"2031-05-01"', 2031],
    ['an instance of Date', z.instanceof(Date), '"2031-05-01"', MAY],
    [
      'text that its author parses',
      z.preprocess((text: string) => new Date(text.trim()), z.date()),
      '"2031-05-01"',
      MAY,
    ],
    ['text that stays text', z.iso.datetime(), '"2031-05-01T00:00:00Z"', '2031-05-01T00:00:00Z'],
    [
      'records and tuples',
      z.record(z.string(), z.tuple([z.string(), z.date()])),
      '{"a":["2031-05-01","2031-05-01"]}',
      { a: ['2031-05-01', MAY] },
    ],
    ['recursion', task, '{"steps":[{"due":"2031-05-01","steps":[]}]}', { steps: [{ due: MAY, steps: [] }] }],
    [
      'a union',
      z.array(event),
      '[{"kind":"note","when":"2031-05-01"},{"kind":"meeting","when":"2031-05-01"}]',
      [
        { kind: 'note', when: '2031-05-01' },
        { kind: 'meeting', when: MAY },
      ],
    ],
    [
      'an intersection',
      task.and(z.object({ end: z.date() })),
      '{"due":"2031-05-01","steps":[],"end":"2031-05-01"}',
      { due: MAY, steps: [], end: MAY },
    ],
    [
      'bigints',
      z.array(z.int64()),
      `[1, ${ID}, "${ID}", 7300000000000001000]`,
      [1n, BigInt(ID), BigInt(ID), 7300000000000001000n],
    ],
    ['an offset without a colon', z.date(), '"2031-05-01T02:00:00+0200"', MAY],
    ['a set', z.set(z.date()), '["2031-05-01"]', new Set([MAY])],
    ['a map by text', z.map(z.string(), z.bigint()), '{"a":"1"}', new Map([['a', 1n]])],
    ['a map by dates', z.map(z.date(), z.number()), '[["2031-05-01",1]]', new Map([[MAY, 1]])],
  ])('comes back: %s', (_name, schema, json, wanted) => expect(read(schema, json)).toEqual(wanted));

  it.each(['2031-02-30', '2031-05-01T10:00:00', '2031-05-01T25:00:00Z', '01/05/2031', ''])(
    'does not guess at "%s"',
    (text) => {
      expect(read(z.date(), `"${text}"`)).toMatch(/^No: at: expected a date with its time and offset/);
    },
  );

  it("is described, and leaves a request's id as it was", () => {
    const schema = z.object({ due: z.coerce.date() });
    expect(jsonSchemaOf(schema)).toMatchObject({ properties: { due: { type: 'string', format: 'date-time' } } });
    expect(identityOf(schema)).toEqual({ type: 'object', properties: { due: {} }, required: ['due'] });
  });
});

describe('a number that would be rounded', () => {
  it.each([z.number(), z.int(), z.coerce.number(), z.number().catch(0), z.number().nullable()])(
    'is refused: %#',
    (schema) => {
      expect(read(schema, ID)).toContain(`at: ${ID} has more digits than a number can hold`);
    },
  );

  it.each([z.string(), z.unknown(), z.union([z.number(), z.string()])])('keeps its digits: %#', (schema) => {
    expect(read(schema, ID)).toBe(ID);
  });
});

describe('JSON inside a string', () => {
  const list = z.array(z.string());
  const twice = (value: unknown) => JSON.stringify(JSON.stringify(value));

  it('is decoded at every level where no string could stand', () => {
    const schema = z.array(z.object({ labels: list.nullable(), due: z.date() }));
    const json = twice([JSON.stringify({ labels: twice(['red']), due: '2031-05-01' })]);
    expect(read(schema, json)).toEqual([{ labels: ['red'], due: MAY }]);
    expect(read(z.array(z.bigint()), `"[${ID}]"`)).toEqual([BigInt(ID)]);
  });

  it.each([z.string(), z.unknown(), z.union([list, z.string()])])('stays where a string may be meant: %#', (schema) => {
    expect(read(schema, twice(['red']))).toBe('["red"]');
  });

  it.each<[z.ZodType, string]>([
    [list, twice({ a: 1 })],
    [list, '"[red]"'],
    [z.number(), '"1.000"'],
  ])('is refused where it is not what the schema wants: %#', (schema, json) => {
    expect(read(schema, json)).toContain('received string');
  });
});
