/** The JSON in a reply, if it has any. A model that was only asked for it may fence it or add prose. */
export function parseJsonReply(text: string): { value: unknown } | undefined {
  const start = text.search(/[[{]/);
  const end = Math.max(text.lastIndexOf('}'), text.lastIndexOf(']'));
  const fenced = /```(?:json)?([\s\S]*)```/i.exec(text)?.[1];
  for (const candidate of [text, fenced ?? '', start < 0 ? '' : text.slice(start, end + 1)]) {
    try {
      return { value: JSON.parse(candidate) };
    } catch {
      continue;
    }
  }
  return undefined;
}
