import type { Command } from 'commander';
import { AgentError } from '../../core/failure.js';
import { counted } from '../../core/text.js';
import type { ContractRow } from '../../graph/data-flow/contract-table.js';
import type { OpenRunsReport } from '../../operations/replay/open-runs.js';
import { defineCommand, type CommonOptions } from '../command.js';
import { contractTables } from '../contract-table.js';
import { EXIT } from '../exit.js';
import { printJson, printNote, printResult } from '../output.js';
import { openRunsText } from '../reports/replay-text.js';

interface CheckOptions extends CommonOptions {
  contracts?: boolean;
  openRuns?: boolean;
}

interface Problem {
  code?: string;
  node?: string;
  message: string;
}

interface Report {
  agents: string[];
  tools: string[];
  errors: Problem[];
  warnings: Problem[];
  openRuns?: OpenRunsReport;
  /** By agent. */
  contracts?: Record<string, ContractRow[]>;
}

async function examine(options: CheckOptions, report: Report): Promise<void> {
  const { loadApp } = await import('../../app/load-app.js');
  const { checkApp } = await import('../../app/check-app.js');
  const { bundleApp } = await import('../../app/bundle.js');
  const { bundleOptionsOf } = await import('../../app/worker-bundle.js');
  const { workerSettings } = await import('../../app/worker-settings.js');
  const { checkModelsConfig } = await import('../../models/check-config.js');
  const app = await loadApp(options.app);
  const { errors, warnings } = checkApp(app);
  report.agents.push(...app.agents.keys());
  report.tools.push(...app.tools.keys());
  report.errors.push(...errors.map((error) => ({ code: 'InvalidGraph', ...error })));
  report.warnings.push(...warnings);
  if (options.contracts) {
    const { contractRows } = await import('../../graph/data-flow/contract-table.js');
    report.contracts = Object.fromEntries([...app.agents].map(([name, agent]) => [name, contractRows(agent)]));
  }
  checkModelsConfig(app.config);
  await bundleApp(app, bundleOptionsOf(workerSettings(app.config, {})));
  if (!options.openRuns || errors.length > 0) return;
  const { examineOpenRuns } = await import('../open-runs.js');
  report.openRuns = await examineOpenRuns(options, app);
}

function printReport({ agents, tools, errors, warnings, contracts, openRuns }: Report): void {
  if (contracts) printResult(contractTables(contracts));
  for (const { code = 'Warning', node, message } of [...errors, ...warnings]) {
    printNote(`${code}${node ? ` at ${node}` : ''}: ${message}`);
  }
  if (openRuns) printResult(openRunsText(openRuns));
  if (openRuns?.broken.length) return;
  const warned = warnings.length > 0 ? `, ${counted(warnings.length, 'warning')}` : '';
  printResult(
    errors.length > 0
      ? `Failed: ${counted(errors.length, 'error')}${warned}.`
      : `OK: ${counted(agents.length, 'agent')} (${agents.join(', ')}), ${counted(tools.length, 'tool')}${warned}.`,
  );
}

async function check(options: CheckOptions): Promise<void> {
  const report: Report = { agents: [], tools: [], errors: [], warnings: [] };
  try {
    await examine(options, report);
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    report.errors.push({ code: error.code, node: error.node, message: error.message });
  }
  const passed = report.errors.length === 0 && !report.openRuns?.broken.length;
  if (options.json) printJson({ status: passed ? 'passed' : 'failed', ...report });
  else printReport(report);
  if (!passed) process.exitCode = EXIT.failed;
}

export const checkCommand: Command = defineCommand('check', 'Load, check and bundle the app')
  .option('--contracts', "print each node's prompt source, reads, output key and failure key")
  .option('--open-runs', 'also replay the open runs against this code, and name those that would break')
  .action(check);
