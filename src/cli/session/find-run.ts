// The run that an argument names.
import { existsSync, statSync } from 'node:fs';
import { loadConfig, type App } from '../../app/load-app.js';
import { isOpen, RunLink } from '../../client/run-link.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import type { LedgerEntry } from '../../core/tool.js';
import { importRun, parseHistoryText } from '../../record/history-file.js';
import { serverStore } from '../../record/segment.js';
import { loadRun, type StoredRun } from '../../record/stored-run.js';
import type { CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { readText } from '../files.js';
import { printNote } from '../terminal/output.js';
import { withConnection, type Connection } from './connection.js';

interface FoundRun {
  connection: Connection;
  run: Run<unknown>;
  open: boolean;
  /** Sees to a worker on the run's own task queue, if the run is open. */
  serve: () => Promise<void>;
}

/** Gives a command a run that exists. */
export function withRun(id: string, options: CommonOptions, use: (found: FoundRun) => Promise<void>): Promise<void> {
  return withConnection(options, {}, async (connection) => {
    const described = await new RunLink(connection.client.client, id).describe();
    const open = isOpen(described);
    const serve = (): Promise<void> => (open ? connection.needWorker(described.taskQueue) : Promise.resolve());
    await use({ connection, run: connection.client.get(id), open, serve });
  });
}

/** The whole id of the entry whose id starts so. One that names none is passed on as it is, to be refused by name. */
export function entryNamed(entries: readonly LedgerEntry[], start: string): string {
  const found = entries.filter(({ id }) => id.startsWith(start));
  if (found.length > 1) throw new UsageError(`${found.length} entries start with "${start}". Give more of the id.`);
  return found[0]?.id ?? start;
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
    return withConnection(options, { app }, ({ client }) => loadRun(serverStore(client.client), run));
  }
  return runInFile(target, options, app);
}

export async function runInFile(target: string, options: CommonOptions, app?: App): Promise<StoredRun> {
  const name = target === '-' ? 'Standard input' : `The file "${target}"`;
  const json = parseHistoryText(await readText(target), name);
  return importRun(json, name, (app?.config ?? (await loadConfig(options.app))).dataConverter);
}
