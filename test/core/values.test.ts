import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeValue, encodePayload, encodeValue } from '../../src/core/values.js';
import { idSegment, parseVisitId } from '../../src/format/ids.js';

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
