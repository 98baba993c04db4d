import { readFile } from 'node:fs/promises';
import { AgentError, messageOf } from '../core/failure.js';
import { decodeText } from '../host/files.js';
import { replayRun } from '../operations/replay/replay.js';
import { withReplayer } from '../operations/replay/replayer.js';
import type { ReplayReport } from '../operations/replay/report.js';
import { importRun, parseHistoryText } from '../record/history-file.js';

async function readHistory(file: string | URL): Promise<unknown> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new AgentError('InvalidHistory', `The history cannot be read: ${messageOf(error)}. Check the path.`);
  });
  return parseHistoryText(decodeText(bytes), `The file "${String(file)}"`);
}

/**
 * Runs a recorded history against the app's code, with no server, model or tool. `history` is a file that
 * `polder export`, Temporal's CLI or Temporal UI saved, or its JSON. `app` is the folder that holds agents.ts.
 */
export async function replay(history: string | URL | object, options: { app?: string } = {}): Promise<ReplayReport> {
  const isFile = typeof history === 'string' || history instanceof URL;
  const json = isFile ? await readHistory(history) : history;
  const name = isFile ? `The file "${String(history)}"` : 'The history';
  return withReplayer(options.app ?? '.', async (replayer) =>
    replayRun(replayer, await importRun(json, name, replayer.app.config.dataConverter)),
  );
}
