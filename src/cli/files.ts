// What a command reads and writes: files and pipes.
import { readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../core/failure.js';
import { decodeText } from '../host/files.js';
import { UsageError } from './exit.js';

function decode(bytes: Uint8Array, source: string): string {
  try {
    const text = decodeText(bytes, { fatal: true });
    if (!text.includes('\0')) return text;
  } catch {
    // Refused below, with binary data.
  }
  throw new UsageError(`${source} is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
}

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

/** The text of a file, or of stdin for `-`: UTF-8 or UTF-16, without its byte order mark. */
export async function readText(file: string): Promise<string> {
  if (file === '-') return decode(await buffer(process.stdin), 'Standard input');
  // A shell leaves the tilde of `@~/input.json` alone.
  const bytes = await readFile(file.replace(/^~(?=[/\\])/, homedir)).catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(`Cannot read "${file}": ${REASONS[error.code ?? ''] ?? messageOf(error)}. Check the path.`);
  });
  return decode(bytes, `The file "${file}"`);
}

export function cannotWrite(file: string, error: unknown): UsageError {
  return new UsageError(`Cannot write "${file}": ${messageOf(error)}. Check the path.`);
}

export async function writeOutputFile(file: string, text: string): Promise<void> {
  await writeFile(file, text).catch((error: unknown) => {
    throw cannotWrite(file, error);
  });
}
