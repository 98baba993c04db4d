import { bundleApp, bundleOptionsOf } from '../../app/bundle.js';
import { checkApp } from '../../app/check-app.js';
import { loadApp } from '../../app/load-app.js';
import { workerSettings } from '../../app/worker-settings.js';
import { AgentError, type Failure } from '../../core/failure.js';
import { counted } from '../../core/text.js';
import { checkModelsConfig } from '../../models/check-config.js';
import { checkDeploy, type DeployReport } from '../../operations/migrate/check.js';
import { withReplayer } from '../../operations/replay/replayer.js';
import type { CommonOptions } from '../command.js';
import { EXIT } from '../exit.js';
import { contractRows, contractTables, type ContractRow } from '../reports/contract-table.js';
import { openRunsText } from '../reports/replay-text.js';
import { withConnection } from '../session/connection.js';
import { installRuntime } from '../session/worker.js';
import { printJson, printNote, printResult } from '../terminal/output.js';

interface CheckOptions extends CommonOptions {
  contracts?: boolean;
  openRuns?: boolean;
}

type Problem = Partial<Failure> & { message: string };

interface Report {
  agents: string[];
  tools: string[];
  errors: Problem[];
  warnings: Problem[];
  openRuns?: DeployReport;
  /** By agent. */
  contracts?: Record<string, ContractRow[]>;
}

async function examine(options: CheckOptions, report: Report): Promise<void> {
  const app = await loadApp(options.app);
  const { errors, warnings } = checkApp(app);
  report.agents.push(...app.agents.keys());
  report.tools.push(...app.tools.keys());
  report.errors.push(...errors.map((error) => ({ code: 'InvalidGraph' as const, ...error })));
  report.warnings.push(...warnings);
  if (options.contracts) {
    report.contracts = Object.fromEntries([...app.agents].map(([name, agent]) => [name, contractRows(agent)]));
  }
  checkModelsConfig(app.config);
  await bundleApp(app, bundleOptionsOf(workerSettings(app.config, {})));
  if (!options.openRuns || errors.length > 0) return;
  installRuntime();
  const deploy = await withConnection(options, { app }, ({ client }) =>
    withReplayer(app, (replayer) => checkDeploy(client.client, client.taskQueue, replayer)),
  );
  report.openRuns = deploy.report;
  report.warnings.push(...deploy.warnings);
}

function holdsUp(runs: DeployReport | undefined): boolean {
  return runs !== undefined && runs.broken.length + runs.needsMigrate.length + runs.cannotMove.length > 0;
}

function printReport({ agents, tools, errors, warnings, contracts, openRuns }: Report): void {
  if (contracts) printResult(contractTables(contracts));
  for (const { code = 'Warning', node, message } of [...errors, ...warnings]) {
    printNote(`${code}${node ? ` at ${node}` : ''}: ${message}`);
  }
  if (openRuns) printResult(openRunsText(openRuns));
  if (holdsUp(openRuns)) return;
  const warned = warnings.length > 0 ? `, ${counted(warnings.length, 'warning')}` : '';
  printResult(
    errors.length > 0
      ? `Failed: ${counted(errors.length, 'error')}${warned}.`
      : `OK: ${counted(agents.length, 'agent')} (${agents.join(', ')}), ${counted(tools.length, 'tool')}${warned}.`,
  );
}

export async function action(options: CheckOptions): Promise<void> {
  const report: Report = { agents: [], tools: [], errors: [], warnings: [] };
  try {
    await examine(options, report);
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    report.errors.push({ code: error.code, node: error.node, message: error.message });
  }
  const passed = report.errors.length === 0 && !holdsUp(report.openRuns);
  if (options.json) printJson({ status: passed ? 'passed' : 'failed', ...report });
  else printReport(report);
  if (!passed) process.exitCode = EXIT.failed;
}
