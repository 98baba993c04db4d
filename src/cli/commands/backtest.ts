import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { refuseInvalidApp } from '../../app/check-app.js';
import { loadApp, type App } from '../../app/load-app.js';
import { singleFilePage } from '../../http/single-file-page.js';
import { ignoreUnhandledRejections } from '../../memory/harmless-rejections.js';
import { runBacktest, type BacktestSettings } from '../../operations/backtest/backtest.js';
import { saveReport } from '../../operations/backtest/folder.js';
import type { BacktestReport } from '../../operations/backtest/report.js';
import { loadScorerFile } from '../../operations/backtest/scorer-file.js';
import { isRunId, type Target } from '../../operations/backtest/sources.js';
import type { ModelId } from '../../prompt/messages.js';
import { namedValues, readJson } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { EXIT, Interrupted, interruptSignal, UsageError } from '../exit.js';
import { cannotWrite, writeOutputFile } from '../files.js';
import { backtestText, spendText } from '../reports/backtest-text.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote, printResult } from '../terminal/output.js';
import { ProgressBar } from '../terminal/progress-bar.js';

type AsGiven = 'agent' | 'since' | 'until' | 'limit' | 'trials' | 'liveReads' | 'resample' | 'dryRun' | 'concurrency';

interface Options extends CommonOptions, Pick<BacktestSettings, AsGiven> {
  label?: Record<string, string>;
  model?: ModelId;
  set?: string[];
  scorers?: string;
  baseline?: string;
  gate?: number;
  maxCost?: number;
  maxTokens?: number;
  html?: string;
}

async function settingsOf(app: App, options: Options): Promise<BacktestSettings> {
  const { label, set, scorers, baseline, gate, maxCost: cost, maxTokens: tokens, ...asGiven } = options;
  return {
    ...asGiven,
    ...(scorers !== undefined && (await loadScorerFile(app, scorers))),
    labels: label,
    set: await namedValues('--set KEY=JSON', set),
    baseline:
      baseline === undefined ? undefined : (((await readJson(`@${baseline}`, 'The baseline')) ?? {}) as BacktestReport),
    margin: gate,
    budget: (cost ?? tokens) === undefined ? undefined : { cost, tokens },
  };
}

/** After Ctrl-C it still waits for the calls in flight, which are paid for and worth keeping. */
async function run(app: App, targets: Target[], settings: BacktestSettings, options: Options): Promise<BacktestReport> {
  if (targets.length > 0 && !targets.some(isRunId)) return runBacktest(app, targets, settings);
  let running: Promise<BacktestReport> | undefined;
  try {
    return await withConnection(
      options,
      { app },
      ({ client }) => (running = runBacktest(app, targets, settings, client)),
    );
  } catch (error) {
    if (error instanceof Interrupted && running) return running;
    throw error;
  }
}

function exitCodeOf({ gate, counts, stopped, estimate }: BacktestReport, isGated: boolean): number {
  if (stopped === 'interrupted') return (interruptSignal().reason as Interrupted).exitCode;
  if (counts.unreadable > 0 || stopped) return EXIT.failed;
  if (!isGated || estimate) return counts.failed > 0 ? EXIT.failed : EXIT.ok;
  return { noWorse: EXIT.ok, worse: EXIT.failed, tooFewCases: EXIT.undecided }[gate.verdict];
}

export async function action(given: string[], options: Options): Promise<void> {
  if (given.some((target) => target.trim() === '')) throw new UsageError('An id or a file must not be empty.');
  // The live calls would be paid for by the time that the page is written.
  if (options.html !== undefined && !existsSync(dirname(options.html)))
    throw cannotWrite(options.html, 'there is no such folder');
  const app = await loadApp(options.app);
  refuseInvalidApp(app);
  ignoreUnhandledRejections();
  const settings = await settingsOf(app, options);
  const targets: Target[] = [];
  for (const target of given) targets.push(target === '-' ? await buffer(process.stdin) : target);

  const bar = new ProgressBar();
  const signal = interruptSignal();
  signal.addEventListener('abort', () => {
    bar.clear();
    printNote('Waiting for the calls in flight, so that they are kept. Ctrl-C again gives them up.');
  });
  const onProgress: BacktestSettings['onProgress'] = ({ done, total, spent }) =>
    bar.show(done, total, spendText(spent));
  const report = await run(app, targets, { ...settings, signal, onProgress }, options).finally(() => bar.clear());

  const isGated = options.gate !== undefined;
  if (options.json) printJson(report);
  else printResult(backtestText(report, isGated && !report.estimate));
  process.exitCode = exitCodeOf(report, isGated);
  // A folder that cannot be written, as in some CI, is no reason to fail a back-test that has been printed.
  if (!report.estimate) await saveReport(app.dir, report).catch((error: Error) => printNote(error.message));
  if (options.html === undefined) return;
  await writeOutputFile(options.html, singleFilePage({ backtest: report }));
  printNote(`Wrote ${options.html}.`);
}
