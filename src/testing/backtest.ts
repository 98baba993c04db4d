import { loadApp } from '../app/load-app.js';
import type { AgentClient } from '../client/agent-client.js';
import { AgentError } from '../core/failure.js';
import { runBacktest, type BacktestSettings } from '../operations/backtest/backtest.js';
import type { BacktestReport } from '../operations/backtest/report.js';
import type { WrittenCase } from '../operations/backtest/written-case.js';
import type { ExportedRun } from '../record/history-file.js';
import { withPrices } from './scripted-model.js';

/** Settings of a back-test. */
export interface BacktestOptions extends BacktestSettings {
  /** The folder that holds agents.ts. */
  app?: string;
  /** For runs that are in no file. */
  client?: AgentClient;
}

/**
 * Plays runs on the app's code, and reports what would differ. No `idempotent` or `once` tool runs, and no `undo`.
 * A case is a run's id, a file or a folder of files, an export, or an input with what is expected. With none, it takes
 * the client's runs that fit the filters.
 */
export async function backtest(
  cases: readonly (string | URL | ExportedRun | WrittenCase)[],
  options: BacktestOptions = {},
): Promise<BacktestReport> {
  if (!Array.isArray(cases))
    throw new AgentError('InvalidInput', "backtest takes a list first, such as backtest(['runs.jsonl'], options).");
  const app = await loadApp(options.app ?? '.');
  const { model, client } = options;
  const priced = typeof model === 'object' ? withPrices(model, app.config.prices) : model;
  return runBacktest(app, cases, { ...options, model: priced }, client);
}
