import type { Command } from 'commander';
import { AgentError } from '../../core/failure.js';
import { counted, preview } from '../../core/text.js';
import type { GraphNode } from '../../graph/node.js';
import { callsIn, type CallReport, type RunReport } from '../../operations/inspect/report.js';
import { defineCommand, notEmpty, runIdOption, type CommonOptions } from '../command.js';
import { printJson, printNote, printResult } from '../output.js';
import { callText, runTree } from '../reports/run-tree.js';
import { writeOutputFile } from '../write-file.js';

interface Options extends CommonOptions {
  prompt?: string;
  html?: string;
  runId?: string;
}

/** By number or id, or else the last call of a node. */
function callNamed(report: RunReport, wanted: string): CallReport {
  const calls = callsIn(report);
  const found =
    calls.find(({ number, id }) => `${number}` === wanted || id === wanted) ??
    calls.findLast(({ node }) => `/${node}`.endsWith(`/${wanted}`));
  if (found) return found;
  const nodes = [...new Set(calls.map(({ node }) => node))].slice(0, 60).join(', ');
  throw new AgentError(
    'UnknownNode',
    `The run has no call ${preview(wanted)}. It has ${counted(calls.length, 'call')}, numbered from 1${nodes && `, at: ${nodes}`}.`,
  );
}

/** The page is drawn from the history alone if the app is not at hand. */
async function strategyOf(agent: string, folder: string): Promise<GraphNode | undefined> {
  const { loadApp } = await import('../../app/load-app.js');
  return (await loadApp(folder).catch(() => undefined))?.agents.get(agent)?.strategy;
}

async function inspect(target: string, options: Options): Promise<void> {
  const { namedRun } = await import('../named-run.js');
  const { inspectRun } = await import('../../operations/inspect/inspect.js');
  const report = inspectRun(await namedRun(target, options));
  const call = options.prompt === undefined ? undefined : callNamed(report, options.prompt);
  if (options.html !== undefined) {
    const { runPage } = await import('../../operations/inspect/page/run-page.js');
    await writeOutputFile(options.html, runPage(report, await strategyOf(report.agent, options.app)));
    printNote(`Wrote ${options.html}.`);
  }
  if (options.json) printJson(call ? { ...call, request: call.request?.() } : report);
  else if (call) printResult(callText(call));
  else if (options.html === undefined) printResult(runTree(report));
}

export const inspectCommand: Command = defineCommand('inspect', 'Show the nodes and calls of a run, from its history')
  .argument('<id|file>', "the run's id, or a history file")
  .option('--prompt <call>', "show one call in full: by its number, its id or its node's name", notEmpty)
  .option('--html <file>', 'write a page with the graph, a timeline and every transcript', notEmpty)
  .addOption(runIdOption())
  .action(inspect);
