// Results go to stdout, through these functions alone. Everything else goes to stderr.
import stringWidth from 'string-width';
import { toJsonText } from '../../core/text.js';

/** A web page that a tool has fetched could otherwise move the cursor, and overwrite the call that a person approves. */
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

/** cmd.exe keeps single quotes. PowerShell takes both kinds, but expands `$` and backticks within double ones. */
function quotedForWindows(word: string): string {
  if (/[$`]/.test(word)) return `'${word.replaceAll("'", "''")}'`;
  // Backslashes before a quote would escape it.
  return `"${word.replace(/(\\+)("|$)|\\+/g, (all, slashes = '') => slashes + all).replaceAll('"', '""')}"`;
}

/** A word of a command that people are told to type. */
export function shellWord(word: string): string {
  if (/^[\p{L}\p{N}_./:@=+-]+$/u.test(word)) return word;
  return process.platform === 'win32' ? quotedForWindows(word) : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Rows of one-line cells, in columns. A Chinese character or an emoji takes two columns of a terminal. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell));
  }
  const padded = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return rows.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}

const writeStdout = process.stdout.write.bind(process.stdout);

/** From here on, what an app or a library writes to stdout goes to stderr. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // A reader that has had enough, such as `head`, is no failure.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
}

export function printResult(text: string): void {
  writeStdout(terminalText(text.endsWith('\n') ? text : `${text}\n`));
}

/** One line of JSON, unless it is indented. */
export function printJson(value: unknown, indent?: number): void {
  printResult(toJsonText(value, indent));
}

/** A line of progress or advice. */
export function printNote(text: string): void {
  process.stderr.write(`${terminalText(text)}\n`);
}

/** Pipes are written to asynchronously, and `process.exit` does not wait for them. */
export async function flushOutput(): Promise<void> {
  await new Promise((done) => writeStdout('', done));
  await new Promise((done) => process.stderr.write('', done));
}
