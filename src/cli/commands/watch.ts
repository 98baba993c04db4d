import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { noteIfNoWorker, withRun } from '../session/find-run.js';
import { reportEnding } from '../terminal/follow-run.js';
import { printJson } from '../terminal/output.js';

interface Options extends CommonOptions {
  after?: string;
}

export async function action(id: string, options: Options): Promise<void> {
  if (options.after !== undefined && !options.json) throw new UsageError('--after goes with --json.');
  await withRun(id, options, async ({ connection, run, serve }) => {
    await noteIfNoWorker(serve());
    if (!options.json) return reportEnding(run, connection, options);
    for await (const event of run.events({ after: options.after, signal: connection.signal })) {
      printJson(event);
      if (event.type === 'end' && event.status === 'failed') process.exitCode = EXIT.failed;
    }
  });
}
