import type { Citation } from '../../prompt/messages.js';

/** A source as any of the protocols names it. */
export interface Source {
  url?: string | null;
  title?: string | null;
  document_title?: string | null;
  filename?: string | null;
  cited_text?: string | null;
}

/** Each source once, without the fields that it lacks. */
export function citationsOf(sources: readonly Source[]): Citation[] {
  const citations = sources.map(({ url, cited_text: quote, ...source }): Citation => {
    const title = source.title || source.document_title || source.filename;
    return { ...(url && { url }), ...(title && { title }), ...(quote && { quote }) };
  });
  const byText = new Map(citations.map((citation) => [JSON.stringify(citation), citation]));
  byText.delete('{}');
  return [...byText.values()];
}
