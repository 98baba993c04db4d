import fc from 'fast-check';
import { assistant, collectItems, jsonItems, markdownItems, type ItemFrame, type StreamFrame } from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';

const delta = (text: string): StreamFrame => ({ type: 'textDelta', text });
const end = (truncated = false): StreamFrame => ({ type: 'end', message: { ...assistant(''), truncated } });

async function* stream(frames: StreamFrame[], log: unknown[] = []) {
  for (const frame of frames) {
    log.push(frame.type);
    yield frame;
  }
}
const inPieces = (text: string, size = 1) =>
  stream([...(text.match(new RegExp(`[^]{1,${size}}`, 'g')) ?? []).map(delta), end()]);

async function logInto(log: unknown[], frames: AsyncIterable<ItemFrame<unknown>>) {
  for await (const frame of frames) log.push(frame.type === 'item' ? frame.item : 'void');
  return log;
}

describe('jsonItems', () => {
  it('finds the items of any array, however it is written and divided', async () => {
    const anyList = fc.array(fc.jsonValue({ maxDepth: 3 }), { maxLength: 5 });
    const holds = fc.asyncProperty(anyList, fc.integer({ min: 1, max: 9 }), fc.nat(2), async (list, size, indent) => {
      const expected = JSON.parse(JSON.stringify(list));
      const bare = `Here are [a few]:\n\`\`\`json\n${JSON.stringify(list, null, indent)}\n\`\`\`\nEnjoy {them}.`;
      expect(await collectItems(jsonItems(inPieces(bare, size), z.unknown()))).toEqual(expected);
      const nested = JSON.stringify({ tags: ['x'], deep: { books: [1] }, books: list, more: [2] }, null, indent);
      expect(await collectItems(jsonItems(inPieces(nested, size), z.unknown(), { field: 'books' }))).toEqual(expected);
    });
    await fc.assert(holds, { seed: 3, numRuns: 100 });
  });

  it('reads a series of objects', async () => {
    expect(await collectItems(jsonItems(inPieces('{"a":[1]}\n{"a":"}\\\\"}\n'), z.unknown()))).toEqual([
      { a: [1] },
      { a: '}\\' },
    ]);
  });

  it('hands an item over as soon as it closes, and marks a restart', async () => {
    const log: unknown[] = [];
    const frames = [delta('[{"n":1}'), delta(',{"n'), { type: 'restart' } as const, delta('[{"n":1}]'), end()];
    await logInto(log, jsonItems(stream(frames, log), z.object({ n: z.int() })));
    expect(log).toEqual(['textDelta', { n: 1 }, 'textDelta', 'restart', 'void', 'textDelta', { n: 1 }, 'end']);
    expect(await collectItems(jsonItems(stream(frames), z.unknown()))).toEqual([{ n: 1 }]);
  });

  it.each([
    ['[1, "two", 3]', /item "two" does not fit/, [1, 3]],
    ['[1, two]', /is not JSON/, [1]],
    ['[1, 2', /not closed/, [1]],
    ['Sorry, no.', /has no JSON/, []],
  ])('fails on %s, or skips what is invalid', async (text, message, valid) => {
    await expect(collectItems(jsonItems(inPieces(text), z.int()))).rejects.toMatchObject({
      code: 'InvalidStructuredOutput',
      message: expect.stringMatching(message),
    });
    expect(await collectItems(jsonItems(inPieces(text), z.int(), { skipInvalid: true }))).toEqual(valid);
  });
});

describe('markdownItems', () => {
  const whole = { read: (section: unknown) => section };

  it.each([1, 4, 1000])('cuts at headings outside code, in deltas of %d', async (size) => {
    const text =
      'Sure!\r\n```markdown\n# Shelf\n## 三体\r\n* Liu\n```sh\n## no\n- no\n```\n### Notes\n## B\n1. x\n```\n- Enjoy!';
    expect(await collectItems(markdownItems(inPieces(text, size), z.unknown(), { ...whole, level: 2 }))).toEqual([
      { heading: '三体', bullets: ['Liu'], text: '* Liu\n```sh\n## no\n- no\n```\n### Notes' },
      { heading: 'B', bullets: ['x'], text: '1. x' },
    ]);
  });

  it('hands a section over when the next begins, and never one that was cut off', async () => {
    const log: unknown[] = [];
    const frames = stream([delta('# A\n- a\n'), delta('# B\n'), delta('- ha'), end(true)], log);
    await expect(logInto(log, markdownItems(frames, z.string(), { read: ({ heading }) => heading }))).rejects.toThrow(
      /output limit/,
    );
    expect(log).toEqual(['textDelta', 'textDelta', 'A', 'textDelta', 'end']);
  });

  it('does not take a reply in another form for an empty list', async () => {
    await expect(collectItems(markdownItems(inPieces('## A\n- a'), z.unknown(), whole))).rejects.toThrow(
      /no heading that starts with "# "/,
    );
  });
});
