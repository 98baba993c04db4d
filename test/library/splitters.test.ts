import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { JsonSplitter } from '../../src/library/streams/json-splitter.js';
import { MarkdownSplitter } from '../../src/library/streams/markdown-splitter.js';
import { holds, textOf } from '../support/properties.js';

function split(splitter: JsonSplitter | MarkdownSplitter, text: string, size = text.length) {
  const pieces: unknown[] = [];
  for (let at = 0; at < text.length; at += size) pieces.push(...splitter.push(text.slice(at, at + size)));
  return [pieces, splitter.end()].flat();
}

const sizes = fc.integer({ min: 1, max: 7 });

describe('any text is split alike however it arrives', () => {
  it('as JSON', () => {
    const texts = textOf(...'[]{}",:\\\n 1', '"list":[', '{"list":');
    return holds(
      fc.property(texts, sizes, fc.constantFrom(undefined, 'list'), (text, size, field) => {
        expect(split(new JsonSplitter(field), text, size)).toEqual(split(new JsonSplitter(field), text));
      }),
    );
  });

  it('as Markdown', () => {
    const texts = textOf('\n# ', '\n## ', '\n- ', '1. ', '\n```', '~~~', '\r', '\n', '\r\n', ' ', '\t', '\u2028', 'a');
    return holds(
      fc.property(texts, sizes, (text, size) => {
        expect(split(new MarkdownSplitter(1), text, size)).toEqual(split(new MarkdownSplitter(1), text));
      }),
    );
  });
});

// Work that grew with the square of these would take minutes, on the thread that every run shares.
describe('a huge reply is split', () => {
  const SIZE = 1_000_000;

  it('with many arrays before the list', () => {
    const text = `{"nested":[${'[],'.repeat(SIZE / 5)}0],${'"a":[],'.repeat(SIZE / 10)}"list":[1]}`;
    expect(split(new JsonSplitter('list'), text)).toEqual(['1']);
  });

  it('with one long line in small deltas', () => {
    expect(split(new MarkdownSplitter(1), `# A\n${'a'.repeat(SIZE)}`, 4)).toMatchObject([{ heading: 'A' }]);
  });

  it.each(['# ', '- ', '``'])('with a long run after %j that a carriage return ends', (start) => {
    const text = `# A\n${start.padEnd(SIZE, start[1])}a\ra`;
    expect(split(new MarkdownSplitter(1), text)).toMatchObject([{ heading: 'A', bullets: [] }]);
  });
});
