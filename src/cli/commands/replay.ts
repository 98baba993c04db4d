import type { Command } from 'commander';
import { defineCommand, runIdOption, type CommonOptions } from '../command.js';
import { EXIT } from '../exit.js';
import { printJson, printResult } from '../output.js';
import { replayText } from '../reports/replay-text.js';

async function replay(target: string, options: CommonOptions & { steps?: boolean; runId?: string }): Promise<void> {
  const { loadApp } = await import('../../app/load-app.js');
  const { namedRun } = await import('../named-run.js');
  const { installRuntime } = await import('../worker-logs.js');
  const { createReplayer } = await import('../../operations/replay/replayer.js');
  const { replayRun } = await import('../../operations/replay/replay.js');
  const app = await loadApp(options.app);
  const run = await namedRun(target, options, app);
  installRuntime();
  const report = await replayRun(await createReplayer(app), run);
  if (options.json) printJson({ ...report, steps: options.steps ? report.steps : undefined });
  else printResult(replayText(report, options.steps ?? false));
  if (report.verdict === 'diverged' || report.verdict === 'changed') process.exitCode = EXIT.failed;
}

export const replayCommand: Command = defineCommand(
  'replay',
  'Run a recorded history against the code, with no model or tool',
)
  .argument('<id|file>', `the run's id, or a file from "polder export", Temporal's CLI or Temporal UI`)
  .option('--steps', "show each node's input, output and storage")
  .addOption(runIdOption())
  .action(replay);
