// The world outside Temporal: a folder that outlives every worker. It is named by a variable, so that no path gets
// into a history.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

export const OUTSIDE_VARIABLE = 'POLDER_TEST_OUTSIDE';

function fileOf(order: string, name: string) {
  const folder = process.env[OUTSIDE_VARIABLE];
  if (!folder) throw new Error(`Set ${OUTSIDE_VARIABLE} to a folder for the ledgers.`);
  return join(folder, `${order}.${name}`);
}

export function writeLedger(order: string, line: string) {
  appendFileSync(fileOf(order, 'ledger'), `${line}\n`);
}

export function readLedger(order: string) {
  const file = fileOf(order, 'ledger');
  return existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : [];
}

/** A scenario raises a flag to let a run go on. */
type Flag = 'go' | 'repaired';

export function raise(order: string, flag: Flag) {
  writeFileSync(fileOf(order, flag), '');
}

export function isRaised(order: string, flag: Flag) {
  return existsSync(fileOf(order, flag));
}

export async function untilRaised(order: string, flag: Flag, signal: AbortSignal) {
  while (!isRaised(order, flag)) await delay(50, undefined, { signal });
}
