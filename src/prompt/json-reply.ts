import { parseJson } from '../contracts/json.js';

/** The JSON in a reply, if it has any. A model that was only asked for it may fence it or add prose. */
export function parseJsonReply(text: string): { value: unknown } | undefined {
  const start = text.search(/[[{]/);
  const end = Math.max(text.lastIndexOf('}'), text.lastIndexOf(']'));
  const fenced = /```(?:json)?([\s\S]*)```/i.exec(text)?.[1];
  return parseJson(text) ?? parseJson(fenced ?? '') ?? parseJson(start < 0 ? '' : text.slice(start, end + 1));
}
