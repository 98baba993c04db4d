import { loadApp } from '../../app/load-app.js';
import { replayRun } from '../../operations/replay/replay.js';
import { withReplayer } from '../../operations/replay/replayer.js';
import type { CommonOptions } from '../command.js';
import { EXIT } from '../exit.js';
import { replayText } from '../reports/replay-text.js';
import { namedRun } from '../session/find-run.js';
import { installRuntime } from '../session/worker.js';
import { printJson, printResult } from '../terminal/output.js';

export async function action(
  target: string,
  options: CommonOptions & { steps?: boolean; runId?: string },
): Promise<void> {
  const app = await loadApp(options.app);
  const run = await namedRun(target, options, app);
  installRuntime();
  const report = await withReplayer(app, (replayer) => replayRun(replayer, run));
  if (options.json) printJson({ ...report, steps: options.steps ? report.steps : undefined });
  else printResult(replayText(report, options.steps ?? false));
  if (report.verdict === 'diverged' || report.verdict === 'changed') process.exitCode = EXIT.failed;
}
