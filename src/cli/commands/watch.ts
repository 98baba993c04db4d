import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { withConnection } from '../session/connection.js';
import { findRun, noteIfNoWorker } from '../session/find-run.js';
import { reportEnding } from '../terminal/follow-run.js';
import { printJson } from '../terminal/output.js';

interface Options extends CommonOptions {
  after?: string;
}

export async function action(id: string, options: Options): Promise<void> {
  if (options.after !== undefined && !options.json) throw new UsageError('--after goes with --json.');
  await withConnection(options, {}, async (connection) => {
    const { run, serve } = await findRun(connection, id);
    await noteIfNoWorker(serve());
    if (!options.json) return reportEnding(run, connection, options);
    for await (const event of run.events({ after: options.after, signal: connection.signal })) {
      printJson(event);
      if (event.type === 'end' && event.status === 'failed') process.exitCode = EXIT.failed;
    }
  });
}
