// What an approver reads is what the tool will get.
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { jsonSchemaOf } from '../../src/core/schema.js';
import { PlainValue } from '../../src/studio/ui/values.js';

function shown(value: unknown, schema?: z.ZodType) {
  const markup = renderToStaticMarkup(createElement(PlainValue, { of: value, schema: schema && jsonSchemaOf(schema) }));
  return markup.split(/<[^>]*>/).filter(Boolean);
}

it('lists a default that will apply, and marks a field that the tool does not have', () => {
  const fields = { amount: z.number(), currency: z.string().default('USD') };
  expect(shown({ amount: 900, dryRun: true }, z.object(fields))).toEqual([
    ...['Amount', '900'],
    ...['Dry run', 'Yes', 'The tool has no such field, and may ignore it'],
    ...['Currency', 'USD', 'By default'],
  ]);
  expect(shown({ currency: 'EUR', note: 'x' }, z.looseObject(fields))).toEqual(['Currency', 'EUR', 'Note', 'x']);
});

it.each(['200f', '061c', '202e'])('spells out the mark %s, which would reorder an account number', (code) => {
  expect(shown(`${String.fromCharCode(parseInt(code, 16))}1234 5678`)).toEqual([`\\u${code}1234 5678`]);
});
