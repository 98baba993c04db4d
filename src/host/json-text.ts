// JSON as people type, paste and save it.
import { messageOf } from '../core/failure.js';
import { parseJson } from '../core/json.js';

const FENCE = /^[ \t]*(```|~~~)/m;
const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"|(?<![:\w/])\/[/*]|^[ \t]*#/gm;

/** The usual causes, of which `JSON.parse` only says that a token is unexpected. */
function usualCause(text: string): string | undefined {
  if (text.trim() === '') return 'it is empty';
  const fence = FENCE.exec(text)?.[1];
  if (fence) return `it is in a Markdown code fence. Remove the ${fence} lines`;
  for (const { 0: found, index } of text.matchAll(STRING_OR_COMMENT)) {
    if (!found.startsWith('"'))
      return `it has a comment in line ${text.slice(0, index).split('\n').length}. JSON has no comments, so remove it`;
  }
  return undefined;
}

/** A text's value, or why it is not JSON, as a clause. `remedy` follows a cause that has none of its own. */
export function readJsonText(text: string, remedy?: string): { value: unknown } | { problem: string } {
  try {
    return parseJson(text) ?? { value: JSON.parse(text) };
  } catch (error) {
    return { problem: usualCause(text) ?? [messageOf(error), remedy].filter(Boolean).join('. ') };
  }
}

/** It is empty or fenced, starts with a shell's quote or a comment, or has a line that starts with a bracket. */
export function isMeantAsJson(text: string): boolean {
  return /^\s*('|\/[/*]|$)/.test(text) || /^[ \t]*[[{]/m.test(text) || FENCE.test(text);
}
