// What tools did, kept in a file so that it outlives their worker.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';

export function writeLedger(file: string, entry: unknown) {
  appendFileSync(file, `${JSON.stringify(entry)}\n`);
}

export function readLedger<T = unknown>(file: string): T[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines.filter(Boolean).map((line) => JSON.parse(line) as T);
}
