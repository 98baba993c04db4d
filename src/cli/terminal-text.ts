// Text from models, tools and users must not move the cursor, retitle the window or reorder a line.
const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** The text with every control character but newline and tab spelled out, as in JSON. */
export function terminalText(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The same on one line, for a table cell or a label. */
export function terminalLine(text: string): string {
  return terminalText(text)
    .split(/[\n\t\u2028\u2029]/)
    .map((part) => part.trim())
    .filter(Boolean)
    .join(' ');
}

/** A word of a command that people are told to type. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_./:@=+-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
