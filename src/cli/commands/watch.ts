import type { Command } from 'commander';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { printJson } from '../output.js';
import { reportOutcome } from '../run-outcome.js';
import { withSession } from '../session.js';

interface Options extends CommonOptions {
  after?: string;
}

async function watch(id: string, options: Options): Promise<void> {
  if (options.after !== undefined && !options.json) throw new UsageError('--after goes with --json.');
  const { findRun, noteIfNoWorker } = await import('../people/find-run.js');
  await withSession(options, {}, async (session) => {
    const { run, serve } = await findRun(session, id);
    await noteIfNoWorker(serve());
    if (!options.json) return void (await reportOutcome(run, session, options));
    for await (const event of run.events({ after: options.after, signal: session.signal })) {
      printJson(event);
      if (event.type === 'end' && event.status === 'failed') process.exitCode = EXIT.failed;
    }
  });
}

export const watchCommand: Command = defineCommand('watch', 'Follow a run from its start, and print its output')
  .argument('<id>', "the run's id", notEmpty)
  .option('--after <cursor>', 'with --json, which prints one event a line: go on after this event', notEmpty)
  .action(watch);
