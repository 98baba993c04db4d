import { loadApp } from '../../app/load-app.js';
import { migrateRuns } from '../../operations/migrate/migrate.js';
import type { MigrateOptions } from '../../operations/migrate/report.js';
import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { migrationText } from '../reports/migration-text.js';
import { withConnection } from '../session/connection.js';
import { installRuntime } from '../session/worker.js';
import { printJson, printNote, printResult, terminalLine } from '../terminal/output.js';
import { currentUser } from '../terminal/requests.js';

type Options = CommonOptions & Pick<MigrateOptions, 'all' | 'dryRun' | 'allow' | 'accept' | 'by' | 'concurrency'>;

export async function action(ids: string[], options: Options): Promise<void> {
  const { all, dryRun, allow, accept, by = currentUser(), concurrency } = options;
  if (Boolean(all) === ids.length > 0) throw new UsageError('Give the ids of runs, or --all.');
  const app = await loadApp(options.app);
  installRuntime();
  const report = await withConnection(options, { app }, (connection) =>
    migrateRuns(connection.client.client, connection.client.taskQueue, app, {
      ...{ ids, all, dryRun, allow, accept, by, concurrency },
      signal: connection.signal,
      needWorker: connection.server === 'configured' ? undefined : (taskQueue) => connection.needWorker(taskQueue),
      onProgress({ id, status }, { done, total }) {
        if (total > 1) printNote(terminalLine(`[${done}/${total}] ${id}: ${status}`));
      },
    }),
  );
  if (options.json) printJson(report);
  else printResult(migrationText(report.runs));
  for (const { node, message } of report.warnings) printNote(terminalLine(`Warning at ${node}: ${message}`));
  if (report.runs.some(({ status }) => status === 'refused')) process.exitCode = EXIT.failed;
}
