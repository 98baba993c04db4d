import fc from 'fast-check';
import { expect, it } from 'vitest';
import { withoutRepeats, withRepeats } from '../../src/format/repeats.js';

const stored = (value: object) => JSON.stringify(withoutRepeats(value));

it('gives back any value, however its parts repeat', () => {
  const large = fc.constantFrom('a'.repeat(600), 'b'.repeat(600), [...Array(300).keys()]);
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      large,
      fc.jsonValue({ maxDepth: 1 }),
      fc.array(tie('value'), { maxLength: 3 }),
      fc
        .array(fc.tuple(fc.constantFrom('a', '0', '__proto__', 'repeats'), tie('value')), { maxLength: 3 })
        .map(Object.fromEntries),
    ),
  }));
  fc.assert(
    fc.property(value, value, (one, other) => {
      const whole = { one, other, again: [one, { other }] };
      expect(JSON.stringify(withRepeats(JSON.parse(stored(whole))))).toBe(JSON.stringify(whole));
    }),
    { seed: 14, numRuns: 300 },
  );
});

it.each([
  ['text', 'x'.repeat(100_000)],
  ['rows', Array.from({ length: 10_000 }, (_, id) => ({ id }))],
])('holds %s once', (_, result) => {
  const whole = { input: [{ ok: true, value: result }], messages: [{ result }], storage: [['key', result]] };
  expect(stored(whole).length).toBeLessThan(JSON.stringify(result).length + 300);
});
