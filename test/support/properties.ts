// What property tests of parsers share.
import fc from 'fast-check';

/** To fuzz, give each property that long with a fresh seed: `FUZZ_SECONDS=40 npx vitest run test/core`. */
const FUZZ_MS = Number(process.env.FUZZ_SECONDS ?? 0) * 1000;

export async function holds<Values>(property: fc.IRawProperty<Values>, numRuns = 200) {
  if (!FUZZ_MS) return fc.assert(property, { seed: 14, numRuns });
  const details = await fc.check(property, { numRuns: 1e9, interruptAfterTimeLimit: FUZZ_MS });
  if (details.failed) throw new Error(fc.defaultReportMessage(details), { cause: details.errorInstance });
  console.log(`${details.numRuns} inputs`);
}

/** Any UTF-16, and mostly these tokens. */
export function textOf(...tokens: string[]) {
  const unit = fc.oneof(
    { arbitrary: fc.constantFrom(...tokens, '😀', '\ud83d', '\ude00'), weight: 9 },
    fc.nat(0xffff).map((code) => String.fromCharCode(code)),
  );
  return fc.string({ unit, maxLength: 40, size: 'max' });
}

export const nestedJson = (depth: number) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`;
export const nested = (depth: number): Record<string, unknown> => JSON.parse(nestedJson(depth));

/** Whether a lone surrogate is in it, also as an escape in JSON that a string holds. */
export const hasLoneSurrogate = (value: unknown) => /\\ud[89a-f][\da-f]{2}/.test(JSON.stringify(value));
