// Results go to stdout, through these functions alone. Everything else goes to stderr.
import { toJsonText } from '../core/text.js';
import { terminalText } from './terminal-text.js';

const writeStdout = process.stdout.write.bind(process.stdout);

/** From here on, what an app or a library writes to stdout goes to stderr. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  // A reader that has had enough, such as `head`, is no failure.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
}

/** Part of a result, with no newline added. */
function writeResult(text: string): void {
  writeStdout(terminalText(text));
}

export function printResult(text: string): void {
  writeResult(text.endsWith('\n') ? text : `${text}\n`);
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
