import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeValue, encodePayload, encodeValue } from '../../src/core/values.js';
import { idSegment, parseVisitId } from '../../src/format/ids.js';
import { holds } from '../support/properties.js';

const settings = { seed: 20, numRuns: 300 };
const throughJson = (value: unknown) => decodeValue(JSON.parse(JSON.stringify(encodeValue(value, 'It'))));

it('brings every storable value back from JSON as it was', () => {
  const key = fc.oneof(fc.string(), fc.constantFrom('$polder', 'value', '__proto__'));
  const storable = fc.anything({ key, withBigInt: true, withDate: true, withMap: true, withSet: true });
  fc.assert(
    fc.property(fc.oneof(storable, fc.uint8Array()), (value) => void expect(throughJson(value)).toEqual(value)),
    settings,
  );
});

it("does not take a user's object for a tagged value", () => {
  expect(throughJson({ $polder: 'bigint', value: '1' })).toEqual({ $polder: 'bigint', value: '1' });
});

it('leaves plain JSON plain for other programs', () => {
  expect(JSON.stringify(encodePayload({ list: [1, 'a', null], absent: undefined }, 'It'))).toBe(
    '{"list":[1,"a",null]}',
  );
});

it('names the path of what it cannot store', () => {
  const loop: Record<string, unknown> = {};
  loop.self = [loop];
  expect(() => encodeValue(loop, 'It')).toThrow('value.self[0] is a circular reference');
  expect(() => encodeValue({ at: new URL('http://localhost') }, 'It')).toThrow('value.at is an instance of URL');
});

it('reads any node name back from an id', () => {
  const name = fc.string({ unit: fc.constantFrom(...'a/#:[]%1 北') });
  fc.assert(
    fc.property(name, name, (outer, inner) => {
      expect(parseVisitId(`${idSegment(outer)}#2/${idSegment(inner, 3)}#1:4`)).toEqual([
        { name: outer, visit: 2 },
        { name: inner, branch: 3, visit: 1 },
      ]);
    }),
    settings,
  );
});

it('reads whatever another client wrote as something that can be stored again', () => {
  const tags = fc.constantFrom('undefined', 'number', 'bigint', 'Date', 'Map', 'Set', 'bytes', 'object', 'other');
  const { written } = fc.letrec((tie) => ({
    written: fc.oneof(
      { maxDepth: 4 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom('12', 'ff', { toString: 1, valueOf: 1 }),
      fc.array(tie('written'), { maxLength: 3 }),
      fc.record({ $polder: tags, value: tie('written') }, { requiredKeys: ['$polder'] }),
    ),
  }));
  return holds(
    fc.property(written, (stored) => {
      const again = encodeValue(decodeValue(stored), 'It');
      expect(encodeValue(decodeValue(again), 'It')).toEqual(again);
    }),
  );
});

it('reads a tag that does not fit its value as a plain field', () => {
  expect(decodeValue({ $polder: 'bigint', value: 'x' })).toEqual({ $polder: 'bigint', value: 'x' });
});

it('refuses an object of no class by name', () => {
  expect(() => encodeValue(Object.create(Object.create(Object.create(null))), 'It')).toThrow(/an instance of a class/);
});
