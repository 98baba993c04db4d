// An author's text as Mermaid shows it, and never as syntax, Markdown or HTML.

const entity = (character: string): string => `#${character.codePointAt(0)};`;

/** All but letters, digits, spaces, brackets and commas, and `_`, `-` or `/` inside a word. */
const UNSAFE = /[^\p{L}\p{M}\p{N} (),_/-]|(?<![\p{L}\p{N}])[_/-]|[_/-](?![\p{L}\p{N}])|(?<=^\d+)\)|^ | $/gu;

/** The text of a state or of an edge. */
export function labelText(text: string): string {
  // Mermaid takes "direction LR" for a command wherever it stands on a line.
  return text.replace(UNSAFE, entity).replace(/(?<=direction) /gi, entity);
}

/** A YAML string for the front matter. */
export function titleText(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return /^[a-z][\w-]*$/i.test(text) && !/^(true|false|null)$/i.test(text)
    ? text
    : JSON.stringify(text).replace(/[<>%\u007f-\u009f\u2028\u2029\ufffe\uffff]/g, escape);
}

/** An id that recalls the name. The number keeps it apart from other ids and from Mermaid's keywords. */
export function stateId(name: string, number: number): string {
  return `${name.replace(/[^a-zA-Z0-9]+/g, '_').replace(/^_|_$/g, '') || 'node'}_${number}`;
}
