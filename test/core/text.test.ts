import fc from 'fast-check';
import { expect, it } from 'vitest';
import { authorFrame } from '../../src/core/blame.js';
import { toMilliseconds } from '../../src/core/duration.js';
import { shorten } from '../../src/core/text.js';
import { wellFormed } from '../../src/core/well-formed.js';
import { holds, textOf } from '../support/properties.js';

it('shortens within the length, and never between the halves of a pair', () =>
  holds(
    fc.property(textOf('a', '😀😀'), fc.nat(50), (given, length) => {
      const short = shorten(given.toWellFormed(), length);
      expect([short.isWellFormed(), short.length <= Math.max(1, length)]).toEqual([true, true]);
    }),
  ));

it('mends the strings and keys of a copy, and nothing else', () => {
  const valueWith = (text: string) => ({
    [text]: [text, '😀', 1n, null, new Date(5), Uint8Array.of(1)],
    more: new Map([[text, new Set([text])]]),
    ['__proto__']: text,
  });
  const stored = valueWith('a\ud83d');
  expect(wellFormed(stored)).toEqual(valueWith('a\ufffd'));
  expect(stored).toEqual(valueWith('a\ud83d'));
});

it('reads a duration, or refuses it by name', () =>
  holds(
    fc.property(
      fc.oneof(textOf('1', '9', '.', '-', ' ', 's', 'days', 'e'), fc.anything({ withBigInt: true })),
      (given) => {
        let milliseconds: number;
        try {
          milliseconds = toMilliseconds(given as never, 'It');
        } catch (error) {
          return void expect(error).toMatchObject({ code: 'InvalidInput' });
        }
        expect(Number.isInteger(milliseconds) && milliseconds >= 0).toBe(true);
      },
    ),
  ));

it("finds the author's frame after a huge line of a message that looks like one", () => {
  const stack = `Error: It said\n    at ${' (:1'.repeat(500_000)}\n    at pay (/app/agents.ts:3:9)`;
  expect(authorFrame(stack)).toBe('/app/agents.ts:3');
});
