import { AgentError } from '../../core/failure.js';
import { counted, preview } from '../../core/text.js';
import { runData } from '../../http/run-data.js';
import { singleFilePage } from '../../http/single-file-page.js';
import { inspectRun } from '../../operations/inspect/inspect.js';
import { callsIn, type CallReport, type RunReport } from '../../operations/inspect/report.js';
import type { CommonOptions } from '../command.js';
import { writeOutputFile } from '../files.js';
import { callText, runTree } from '../reports/run-tree.js';
import { namedRun } from '../session/find-run.js';
import { printJson, printNote, printResult } from '../terminal/output.js';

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

export async function action(target: string, options: Options): Promise<void> {
  const stored = await namedRun(target, options);
  const report = inspectRun(stored);
  const call = options.prompt === undefined ? undefined : callNamed(report, options.prompt);
  if (options.html !== undefined) {
    await writeOutputFile(options.html, singleFilePage({ run: await runData(stored, options.app) }));
    printNote(`Wrote ${options.html}.`);
  }
  if (options.json) printJson(call ? { ...call, request: call.request?.() } : report);
  else if (call) printResult(callText(call));
  else if (options.html === undefined) printResult(runTree(report));
}
