// An author's text as Mermaid shows it, and never as syntax, Markdown or HTML.

const entity = (character: string): string => `#${character.codePointAt(0)};`;

const UNSAFE = new RegExp(
  [
    /["#$%&*:;<[\\\]`{|}~\p{Cc}\p{Zl}\p{Zp}]/u,
    // Emphasis, arrows, and what starts a Markdown block or a link.
    /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|(?<=-)[->]|^[\s>+=-]|\s$|(?<=^\d+)[.)]|(?<=www)\./u,
    // Mermaid takes "direction LR" for a command wherever it stands on a line.
    /(?<=direction)\s/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'giu',
);

/** The text of a state or of an edge. */
export function labelText(text: string): string {
  return text.replace(UNSAFE, entity);
}

/** A YAML string for the front matter. Mermaid strips tags from a title, and decodes no entity in it. */
export function titleText(text: string): string {
  if (/^[a-z][\w-]*$/i.test(text) && !/^(true|false|null)$/i.test(text)) return text;
  const oneLine = text.replace(/[\s\p{Cc}]+/gu, ' ');
  return JSON.stringify(oneLine.replaceAll('<', '‹').replaceAll('>', '›')).replaceAll('%', '\\x25');
}

/** An id that recalls the name. The number keeps it apart from other ids and from Mermaid's keywords. */
export function stateId(name: string, number: number): string {
  return `${name.replace(/[^a-zA-Z0-9]+/g, '_').replace(/^_|_$/g, '') || 'node'}_${number}`;
}
