// What back-tests keep in an app's .polder/backtests: the latest reports, and the calls of one that was stopped.
import { mkdir, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { AgentError, messageOf } from '../../core/failure.js';
import { toJsonText } from '../../core/text.js';
import { dataFolder, makeIgnoredFolder } from '../../host/data-folder.js';
import type { BacktestReport } from './report.js';

const KEPT_REPORTS = 20;

export function backtestFolder(app: string): string {
  return join(dataFolder(app), 'backtests');
}

/** For its owner alone, since no codec covers it. It gives the file's path. */
export async function saveInFolder(app: string, name: string, text: string): Promise<string> {
  const file = join(backtestFolder(app), name);
  try {
    await mkdir(dirname(file), { recursive: true });
    makeIgnoredFolder(dataFolder(app));
    await writeFileAtomic(file, text, { mode: 0o600, fsync: false });
    return file;
  } catch (error) {
    throw new AgentError('InvalidApp', `Cannot write ${file}: ${messageOf(error)}. Make .polder a writable folder.`);
  }
}

export async function saveReport(app: string, report: BacktestReport): Promise<string> {
  const file = await saveInFolder(app, `${new Date().toISOString().replaceAll(':', '-')}.json`, toJsonText(report));
  const reports = (await readdir(dirname(file))).filter((name) => /^\d{4}-.*Z\.json$/.test(name)).sort();
  for (const name of reports.slice(0, -KEPT_REPORTS)) await rm(join(dirname(file), name), { force: true });
  return file;
}
