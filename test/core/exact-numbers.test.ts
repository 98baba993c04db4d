import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJson } from '../../src/core/json.js';
import { holds } from '../support/properties.js';

it.each([
  '7300000000000000123',
  '-9007199254740993',
  '9223372036854775808',
  '9007199254740993.0',
  '99999999999999.99',
  '1.00000000000000001',
  '1e400',
  '1e-400',
])('keeps %s as its digits', (digits) => {
  expect(parseJson(digits)).toEqual({ value: digits });
  expect(parseJson(`{"a":[${digits}, ${digits}],"b\\"":\n${digits}}`)?.value).toEqual({
    a: [digits, digits],
    'b"': digits,
  });
});

it.each([
  '9007199254740992',
  '1000000000000000000000',
  '0.10000000000000001',
  '12.500000000000000000',
  '1E+300',
  '-0e999',
])('reads %s as a number', (digits) => expect(parseJson(`[${digits}]`)?.value).toEqual([Number(digits)]));

it('reads whatever JavaScript wrote as JSON.parse does, digits in strings too', async () => {
  const digits = fc.constantFrom(' 7300000000000000123,', '": 7300000000000000123}', '\\', '\\" 1e999 ');
  await holds(
    fc.asyncProperty(fc.array(fc.oneof(fc.jsonValue(), fc.double(), digits)), async (value) => {
      const text = JSON.stringify(value);
      expect(parseJson(text)?.value).toEqual(JSON.parse(text));
    }),
  );
});

it('loses no digit of any 64-bit integer', async () => {
  await holds(
    fc.asyncProperty(fc.bigInt(-(2n ** 63n), 2n ** 64n), async (id) => {
      expect(String(parseJson(`${id}`)?.value)).toBe(`${id}`);
    }),
  );
});

it('does not make JSON of what is not', () => {
  expect(parseJson('{ 7300000000000000123 : 1}')).toBeUndefined();
  expect(parseJson('[07300000000000000123]')).toBeUndefined();
});
