// The JSON in a reply that also has prose. Its place says nothing: a draft may come before the answer, or an example after it.
import { isTooDeep } from '../core/depth.js';
import { isRecord, parseJson } from '../core/json.js';

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
/** What follows these brackets is meant as JSON, even if it turns out not to be. */
const OPENING = String.raw`\{\s*(?:["'}]|\w+\s*:)|\[\s*(?:[-\d"'{[\]]|true|false|null)`;
const FENCED_SCALAR = String.raw`\x60{3}(?:json)?\s*(${STRING}|-?\d[\d.e+-]*|true|false|null)\s*\x60{3}`;
/** A footnote, or a box to tick. */
const MARK_IN_PROSE = /^\[(\d[^"{[]*| )\]$/;

/** Where the brackets that open at `start` are closed, or else the end of the text. */
function endOfBrackets(text: string, start: number): number {
  let depth = 0;
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return text.length;
}

function outermostPieces(text: string): string[] {
  const pieces: string[] = [];
  const next = new RegExp(`${FENCED_SCALAR}|${OPENING}`, 'gi');
  for (let found = next.exec(text); found; found = next.exec(text)) {
    const scalar = found[1];
    if (scalar === undefined) next.lastIndex = endOfBrackets(text, found.index);
    pieces.push(scalar ?? text.slice(found.index, next.lastIndex));
  }
  return pieces;
}

function withSortedKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** The same for two pieces that differ only in layout. */
function meaningOf(piece: string): string {
  const parsed = parseJson(piece);
  if (!parsed || isTooDeep(parsed.value)) return piece;
  return JSON.stringify(parsed.value, withSortedKeys);
}

/** The text of each different value that a reply offers. A broken one counts, since it may be the one that was meant. */
export function jsonCandidates(text: string): string[] {
  if (parseJson(text)) return [text];
  const pieces = outermostPieces(text);
  const hasMoreThanMarks = pieces.some((piece) => /["{]/.test(piece));
  const offered = hasMoreThanMarks ? pieces.filter((piece) => !MARK_IN_PROSE.test(piece)) : pieces;
  return [...new Map(offered.map((piece) => [meaningOf(piece), piece])).values()];
}

/** The one piece that release 1 took. Its runs are replayed with this. */
export function candidateByPosition(text: string): string[] {
  const start = text.search(/[[{]/);
  const end = Math.max(text.lastIndexOf('}'), text.lastIndexOf(']'));
  const fenced = /```(?:json)?([\s\S]*)```/i.exec(text)?.[1] ?? '';
  return [parseJson(fenced) || start < 0 ? fenced : text.slice(start, end + 1)];
}
