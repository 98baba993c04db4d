// The JSON values of a file, one at a time: each line of JSON Lines, or the whole of an indented document.
import { createReadStream } from 'node:fs';
import type { TextDecoder } from 'node:util';
import { decoderFor } from '../../host/files.js';

/** A lone brace, or a list that goes on in the next line. */
const OPENS_DOCUMENT = /^(\{|\[(.*[^\]])?)$/s;

/** A path, or bytes that have been read already. */
export type CaseFile = { name: string; bytes?: Uint8Array };

/** The text of one value. It has no `line` if it is the whole file. */
export interface Entry {
  text: string;
  line?: number;
}

/** Not `readline`, which reads a thousand lines ahead, and ends a line at U+2028, which JSON allows in a string. */
async function* linesOf({ name, bytes }: CaseFile): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let begun = '';
  for await (const chunk of bytes ? [bytes] : (createReadStream(name) as AsyncIterable<Buffer>)) {
    decoder ??= decoderFor(chunk);
    const [first = '', ...later] = decoder.decode(chunk, { stream: true }).split('\n');
    const lines = [begun + first, ...later];
    begun = lines.pop() ?? '';
    yield* lines;
  }
  yield begun;
}

/** A set of many runs is never in memory as a whole. */
export async function* entriesOf(file: CaseFile): AsyncGenerator<Entry> {
  let [line, isFirst] = [0, true];
  let whole: string[] | undefined;
  for await (const text of linesOf(file)) {
    line++;
    if (text.trim() === '') continue;
    if (text.includes('\0') && isFirst) throw new Error('it is not text, and may be compressed');
    if (isFirst && OPENS_DOCUMENT.test(text.trim())) whole = [];
    isFirst = false;
    if (whole) whole.push(text);
    else yield { text, line };
  }
  if (whole) yield { text: whole.join('\n') };
}
