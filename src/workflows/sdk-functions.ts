// The functions of Temporal's SDK that `polder` exports. They work in `runInMemory` too.

import * as temporal from '@temporalio/workflow';

type Level = 'trace' | 'debug' | 'info' | 'warn' | 'error';
type FindLog = () => Pick<typeof log, Level> | undefined;

// On the global object, because a test runner may load this module once for the app and once for the test.
const IN_MEMORY = Symbol.for('polder.inMemory');
const globals = globalThis as { [IN_MEMORY]?: FindLog };

/** `findLog` gives a log when the code that calls it is part of a run in memory. */
export function announceMemoryRuns(findLog: FindLog): void {
  globals[IN_MEMORY] = findLog;
}

/** False for a run that passed this point before the edit, and true for every other. A run in memory is always new. */
export function patched(patchId: string): boolean {
  return globals[IN_MEMORY]?.() ? true : temporal.patched(patchId.toWellFormed());
}

/** Takes the place of `patched` once no run from before the edit is open. */
export function deprecatePatch(patchId: string): void {
  if (!globals[IN_MEMORY]?.()) temporal.deprecatePatch(patchId.toWellFormed());
}

function logAt(level: Level): (typeof log)[Level] {
  return (message, attributes) => (globals[IN_MEMORY]?.() ?? temporal.log)[level](message, attributes);
}

/** Writes to the worker's log, and is silent in a replay. In memory it writes to stderr, from `info` up. */
export const log: typeof temporal.log = {
  trace: logAt('trace'),
  debug: logAt('debug'),
  info: logAt('info'),
  warn: logAt('warn'),
  error: logAt('error'),
};
