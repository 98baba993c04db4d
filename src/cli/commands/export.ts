import type { Command } from 'commander';
import { defineCommand, notEmpty, runIdOption, type CommonOptions } from '../command.js';
import { printJson, printNote } from '../output.js';
import { withSession } from '../session.js';
import { writeOutputFile } from '../write-file.js';

async function exportHistory(id: string, options: CommonOptions & { out?: string; runId?: string }): Promise<void> {
  const exported = await withSession(options, {}, ({ client }) => client.get(id).export({ runId: options.runId }));
  if (options.out === undefined) return printJson(exported);
  await writeOutputFile(options.out, `${JSON.stringify(exported)}\n`);
  printNote(`Wrote ${options.out}.`);
}

export const exportCommand: Command = defineCommand('export', "Print a run's histories, for replay and inspect")
  .argument('<id>', "the run's id")
  .option('--out <file>', 'write them to this file', notEmpty)
  .addOption(runIdOption())
  .action(exportHistory);
