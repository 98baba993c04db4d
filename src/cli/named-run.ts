import { existsSync, statSync } from 'node:fs';
import type { App } from '../app/load-app.js';
import { loadConfig } from '../app/load-config.js';
import { importRun, parseHistoryText } from '../record/history-file.js';
import { loadRun, serverSource, type StoredRun } from '../record/stored-run.js';
import type { CommonOptions } from './command.js';
import { readText } from './read-text.js';
import { withSession } from './session.js';

function isFile(target: string): boolean {
  return target === '-' || target.endsWith('.json') || (existsSync(target) && !statSync(target).isDirectory());
}

/** The run that an `ID|FILE` argument names. A file needs no server. */
export async function namedRun(
  target: string,
  options: CommonOptions & { runId?: string },
  app?: App,
): Promise<StoredRun> {
  if (!isFile(target)) {
    const run = { workflowId: target, runId: options.runId };
    return withSession(options, { app }, ({ client }) => loadRun(serverSource(client.client), run));
  }
  const name = target === '-' ? 'Standard input' : `The file "${target}"`;
  const json = parseHistoryText(await readText(target), name);
  return importRun(json, name, (app?.config ?? (await loadConfig(options.app))).dataConverter);
}
