import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import fc from 'fast-check';
import { toStrictJsonSchema } from 'openai/lib/transform';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import type { SchemaNode } from '../../src/core/schema-node.js';
import { jsonSchemaOf } from '../../src/core/schema.js';
import { simplePattern } from '../../src/models/schemas/simple-pattern.js';
import { wireSchema, type SchemaRules } from '../../src/models/schemas/wire-schema.js';
import { holds } from '../support/properties.js';

const STRICT: SchemaRules = { subset: 'strict' };
const RULES: SchemaRules[] = [{}, STRICT, { subset: 'closed' }, { form: 'openapi' }, { form: 'plain-names' }];

const validator = new AjvJsonSchemaValidator();
const accepts = (schema: object, value: unknown) => validator.getValidator(schema)(value).valid;
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more }) as SchemaNode;
/** What a field of this schema is sent as. */
const sent = (field: unknown, rules?: SchemaRules) =>
  (wireSchema(object({ field }, { required: ['field'] }), rules).schema as SchemaNode).properties!.field;

/** A schema, a value that fits it, and the same value as a model writes it in strict mode. */
interface Example {
  schema: SchemaNode;
  value: unknown;
  filled: unknown;
}
const leaf = (schema: SchemaNode, value: unknown): Example => ({ schema, value, filled: value });
const LEAVES = [
  leaf({ type: 'string', maxLength: 5000 }, '["text"]'),
  leaf({ type: 'string', pattern: '^\\d{2}-\\w+$' }, '12-a'),
  leaf({ type: 'string', pattern: '(?=a)' }, 'bab'),
  leaf({ type: 'integer', minimum: 0, exclusiveMinimum: true as never, maximum: 2 ** 63 }, 1),
  leaf({ type: ['number', 'null'] }, null),
  leaf({ type: 'boolean', nullable: true }, null),
  leaf({ enum: ['a', 1] }, 1),
  leaf({ const: 'a', 'x-internal': true }, 'a'),
  leaf({ type: 'object' }, { any: null }),
  leaf({ type: 'array' }, [null, 1]),
  leaf({}, null),
];

const { example } = fc.letrec<{ example: Example }>((tie) => {
  const inner = tie('example');
  const pair = fc.tuple(inner, inner);
  const around = (schema: (of: SchemaNode) => SchemaNode, place = (value: unknown) => value) =>
    inner.map((of) => ({ schema: schema(of.schema), value: place(of.value), filled: place(of.filled) }));
  const fields = fc
    .tuple(inner, inner, fc.boolean(), fc.constantFrom('a', 'value', '$top', 'constructor'))
    .map(([needed, optional, isGiven, name]): Example => ({
      schema: object({ [name]: needed.schema, b: optional.schema }, { required: [name] }),
      value: { [name]: needed.value, ...(isGiven && { b: optional.value }) },
      filled: { [name]: needed.filled, b: isGiven ? optional.filled : null },
    }));
  return {
    example: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...LEAVES),
      { arbitrary: fields, weight: 4 },
      around(
        (items) => ({ type: 'array', items }),
        (value) => [value],
      ),
      around(
        (item) => ({ type: 'array', items: [{ type: 'string' }, item] as never, additionalItems: false }),
        (value) => ['a', value],
      ),
      around(
        (additionalProperties) => ({ type: 'object', additionalProperties }),
        (value) => ({ key: value }),
      ),
      around((part) => ({ description: 'Shared', allOf: [part] })),
      around((target) => ({ toDefine: target })),
      pair.map(([other, meant]) => ({ ...meant, schema: { anyOf: [other.schema, meant.schema] } })),
      inner.map(({ schema, value, filled }) => ({
        schema: object({ item: schema, next: { $ref: '#' } }, { required: ['item'] }),
        value: { item: value },
        filled: { item: filled, next: null },
      })),
    ),
  };
});

/** Moves each `toDefine` to draft 7's `definitions`, under a name that needs escaping. */
function withDefinitions(schema: SchemaNode): SchemaNode {
  const definitions: Record<string, unknown> = {};
  const root = JSON.parse(JSON.stringify(schema), (_key, node) => {
    if (!node?.toDefine) return node;
    const count = Object.keys(definitions).length;
    definitions[`a/b ${count}`] = node.toDefine;
    return { $ref: `#/definitions/a~1b%20${count}` };
  });
  return { ...root, definitions };
}

it('lets a model write every value of any schema to any provider, and gives that value back', async () => {
  let enforced = 0;
  await holds(
    fc.asyncProperty(example, fc.constantFrom(...RULES, STRICT, STRICT), async ({ schema, value, filled }, rules) => {
      const wire = wireSchema(withDefinitions(schema), rules);
      const isStrict = wire.strict && rules.subset === 'strict';
      const written = wire.wrap(isStrict ? filled : value);
      expect(wire.schema).toMatchObject({ type: 'object', properties: {} });
      expect(JSON.stringify(wire.schema)).not.toMatch(/"(definitions|nullable|x-internal|additionalItems)"|"items":\[/);
      expect(accepts(wire.schema, written)).toBe(true);
      expect(wire.restore(written)).toEqual(value);
      if (!isStrict) return;
      enforced++;
      // OpenAI's own SDK throws at what is outside its subset.
      expect(() => toStrictJsonSchema(wire.schema)).not.toThrow();
    }),
    120,
  );
  expect(enforced).toBeGreaterThan(5);
});

describe('strict mode', () => {
  const patch = (phone: z.ZodType) => z.object({ name: z.string().optional(), phone });

  it.each<[string, SchemaNode]>([
    ['a field that is optional and nullable', jsonSchemaOf(patch(z.string().nullish()))],
    [
      'the same behind a reference',
      object({ a: { $ref: '#/$defs/a' } }, { $defs: { a: { type: ['string', 'null'] } } }),
    ],
    [
      'options that differ only in that',
      jsonSchemaOf(z.union([patch(z.string().optional()), patch(z.string().nullable())])),
    ],
    ['an object that names no field', object({})],
    ['such an object inside another', object({ options: object({}) })],
    ['a required field that is not described', object({ a: { type: 'string' } }, { required: ['b'] })],
    ['too many constants', object({ a: { enum: Array.from({ length: 1001 }, (_, count) => count) } })],
  ])('is not asked for with %s', (_name, schema) => {
    const wire = wireSchema(schema, STRICT);
    expect(wire.strict).toBe(false);
    expect(JSON.stringify(wire.schema.properties)).not.toContain('"additionalProperties":false');
  });

  it('takes an intersection, and a described reference to a part of the schema', () => {
    const schema = {
      allOf: [
        object({ from: { type: 'string', format: 'date' } }, { required: ['from'] }),
        object({ to: { $ref: '#/allOf/0/properties/from', description: 'Last day' } }, { required: ['to'] }),
      ],
    };
    expect(wireSchema(schema, STRICT).schema).toEqual(
      object(
        { from: { type: 'string', format: 'date' }, to: { type: 'string', format: 'date', description: 'Last day' } },
        { required: ['from', 'to'], additionalProperties: false },
      ),
    );
  });
});

describe('a schema that is not enforced', () => {
  it.each<[unknown, unknown]>([
    [jsonSchemaOf(z.date()), { type: 'string', format: 'date-time' }],
    [jsonSchemaOf(z.iso.duration()), { type: 'string', format: 'duration' }],
    [jsonSchemaOf(z.string().regex(/^[\w.-]+\/\d{4}$/)), { type: 'string', pattern: '^[0-9A-Za-z_.-]+/[0-9]{4}$' }],
    [
      { type: 'string', pattern: 'a', maxLength: 5000 },
      { type: 'string', description: '(pattern: "a") (maxLength: 5000)' },
    ],
    [
      { type: 'integer', minimum: 0, exclusiveMinimum: true, maximum: 2 ** 63 },
      { type: 'integer', exclusiveMinimum: 0 },
    ],
    [
      { type: 'array', description: null },
      { type: 'array', items: { description: 'Any JSON value' } },
    ],
    [
      jsonSchemaOf(z.string().regex(/^a+$/).regex(/^b*$/)),
      { type: 'string', pattern: '^a+$', description: '(allOf: [{"pattern":"^b*$"}])' },
    ],
    [{ $ref: 'https://example.com/other.json' }, { description: 'Any JSON value' }],
    [
      { type: 'array', $anchor: 'list', items: { $ref: '#list' } },
      { type: 'array', items: { $ref: '#/$defs/list' } },
    ],
  ])('has %j as %j', (field, wanted) => expect(sent(field)).toEqual(wanted));

  it("has only OpenAPI's keywords for Gemini", () => {
    const field = object({
      kind: { const: 'card' },
      count: { type: ['integer', 'null'], exclusiveMinimum: 0 },
      next: { $ref: '#/properties/field' },
    });
    const { kind, count, next } = sent(field, { form: 'openapi' })!.properties!;
    expect(kind).toEqual({ type: 'string', enum: ['card'] });
    expect(count).toEqual({ anyOf: [{ type: 'integer', description: '(exclusiveMinimum: 0)' }, { type: 'null' }] });
    expect(next!.properties!.next).toEqual({ type: 'object', description: 'Another field, with the same schema' });
  });

  it.each(RULES)('stays small where references multiply: %j', (rules) => {
    const level = (next: number) => object({ a: { $ref: `#/$defs/${next}` }, b: { $ref: `#/$defs/${next}` } });
    const $defs = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [index, level(index + 1)]));
    expect(JSON.stringify(wireSchema({ $defs, $ref: '#/$defs/0' }, rules).schema).length).toBeLessThan(200_000);
    expect(wireSchema({ $ref: '#' }, rules).restore({ value: 1 })).toBe(1);
  });
});

it('decodes arguments that were encoded twice, around a wrapped root too', () => {
  const labels = { type: 'array', items: { type: 'string' } };
  expect(wireSchema(object({ labels })).restore(JSON.stringify({ labels: '["red"]' }))).toEqual({ labels: ['red'] });
  expect(wireSchema(labels).restore(JSON.stringify({ value: '["red"]' }))).toEqual(['red']);
});

it('simplifies a pattern only to one that matches the same texts', async () => {
  const pieces = [
    '\\d',
    '\\w',
    '\\.',
    '\\-',
    '\\/',
    'a',
    '-',
    '+',
    '?',
    '{2}',
    '|',
    '.',
    '(a|1)',
    '(?:-)',
    '(?!a)',
    '\\s',
  ];
  const members = fc.array(fc.constantFrom('\\d', '\\w', '\\.', '\\-', '-', 'a', 'a-z', '^', '+', '/'), {
    minLength: 1,
    maxLength: 4,
  });
  const piece = fc.oneof(
    fc.constantFrom(...pieces),
    members.map((list) => `[${list.join('')}]`),
  );
  const texts = ['', 'a', '1', '-', '.', '/', '^', '+', 'b', '_', ','].flatMap((first, _at, all) =>
    all.map((second) => first + second),
  );
  let simplified = 0;
  await holds(
    fc.asyncProperty(fc.array(piece, { maxLength: 3 }), async (list) => {
      const pattern = `^${list.join('')}$`;
      const simple = simplePattern(pattern);
      if (simple === undefined || !compiled(pattern)) return;
      simplified++;
      expect(simple).not.toMatch(/\\[\w/-]/);
      expect(texts.filter((text) => compiled(simple)!.test(text))).toEqual(
        texts.filter((text) => compiled(pattern)!.test(text)),
      );
    }),
    1000,
  );
  expect(simplified).toBeGreaterThan(200);
});

function compiled(source: string) {
  try {
    return new RegExp(source);
  } catch {
    return undefined;
  }
}
