// The run that an argument names.
import { existsSync, statSync } from 'node:fs';
import { loadConfig, type App } from '../../app/load-app.js';
import { isOpen, RunLink } from '../../client/run-link.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { importRun, parseHistoryText } from '../../record/history-file.js';
import { loadRun, serverSource, type StoredRun } from '../../record/stored-run.js';
import type { CommonOptions } from '../command.js';
import { readText } from '../files.js';
import { printNote } from '../terminal/output.js';
import { withConnection, type Connection } from './connection.js';

/** A run that exists. `serve` sees to a worker on its own task queue, if it is open. */
export async function findRun(
  connection: Connection,
  id: string,
): Promise<{ run: Run<unknown>; open: boolean; serve: () => Promise<void> }> {
  const found = await new RunLink(connection.client.client, id).describe();
  const open = isOpen(found);
  return {
    run: connection.client.get(id),
    open,
    serve: () => (open ? connection.needWorker(found.taskQueue) : Promise.resolve()),
  };
}

/** For commands that go on without a worker. Tells whether there is one. */
export async function noteIfNoWorker(serving: Promise<void>): Promise<boolean> {
  try {
    await serving;
    return true;
  } catch (error) {
    if (!(error instanceof AgentError) || error.code !== 'NoWorker') throw error;
    printNote(error.message);
    return false;
  }
}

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
    return withConnection(options, { app }, ({ client }) => loadRun(serverSource(client.client), run));
  }
  const name = target === '-' ? 'Standard input' : `The file "${target}"`;
  const json = parseHistoryText(await readText(target), name);
  return importRun(json, name, (app?.config ?? (await loadConfig(options.app))).dataConverter);
}
