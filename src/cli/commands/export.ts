import { createWriteStream, statSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { AgentClient } from '../../client/agent-client.js';
import { AgentError, describeFailure } from '../../core/failure.js';
import { counted } from '../../core/text.js';
import type { SegmentLocator } from '../../record/histories.js';
import { filterText, matchingRuns, type RunFilter } from '../../record/run-set.js';
import type { CommonOptions } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { cannotWrite, writeOutputFile } from '../files.js';
import { withConnection } from '../session/connection.js';
import { flushOutput, printJson, printNote, printResult, terminalLine } from '../terminal/output.js';
import { ProgressBar } from '../terminal/progress-bar.js';

interface Options extends CommonOptions, Omit<RunFilter, 'labels'> {
  label?: Record<string, string>;
  out?: string;
  runId?: string;
}

async function exportOne(id: string, options: Options): Promise<void> {
  const exported = await withConnection(options, {}, ({ client }) => client.get(id).export({ runId: options.runId }));
  if (options.out === undefined) return printJson(exported);
  await writeOutputFile(options.out, `${JSON.stringify(exported)}\n`);
  printNote(`Wrote ${options.out}.`);
}

/** One run a line. A run that cannot be read is named, and the rest are saved. */
async function* linesOf(client: AgentClient, runs: readonly SegmentLocator[], saved: string[]): AsyncGenerator<string> {
  const bar = new ProgressBar();
  for (const [index, { workflowId, runId }] of runs.entries()) {
    try {
      yield `${JSON.stringify(await client.get(workflowId).export({ runId }))}\n`;
      saved.push(workflowId);
    } catch (error) {
      if (!(error instanceof AgentError) || error.code === 'ServerUnavailable') throw error;
      printNote(terminalLine(`${workflowId} is left out: ${describeFailure(error)}`));
      process.exitCode = EXIT.failed;
    }
    bar.show(index + 1, runs.length, 'runs');
  }
  bar.clear();
}

async function exportSet(client: AgentClient, runs: readonly SegmentLocator[], out: string | undefined): Promise<void> {
  const saved: string[] = [];
  const lines = linesOf(client, runs, saved);
  if (out === undefined) {
    for await (const line of lines) {
      printResult(line);
      await flushOutput();
    }
    return;
  }
  if (statSync(out, { throwIfNoEntry: false })?.isFile() === false) throw cannotWrite(out, 'it is not a plain file');
  // An earlier set may hold histories that have expired since, so only a whole one replaces it.
  const partial = `${out}.partial`;
  try {
    await pipeline(lines, createWriteStream(partial));
    if (saved.length === 0) return;
    await rename(partial, out);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).syscall ? cannotWrite(out, error) : error;
  } finally {
    await rm(partial, { force: true });
  }
  printNote(`Wrote ${counted(saved.length, 'run')} to ${out}.`);
}

export async function action(ids: string[], options: Options): Promise<void> {
  const filter = { ...options, labels: options.label };
  const filters = filterText(filter);
  if (ids.length > 0 === (filters !== '' || options.limit !== undefined))
    throw new UsageError('Give the ids of runs, or else --agent, --label, --since, --until or --limit.');
  if (ids.length === 1) return exportOne(ids[0] as string, options);
  if (options.runId !== undefined) throw new UsageError('--run-id is for one run. Give one id.');
  await withConnection(options, {}, async ({ client }) => {
    const named = [...new Set(ids)].map((workflowId) => ({ workflowId }));
    const runs = ids.length > 0 ? named : await matchingRuns(client.client, client.taskQueue, filter);
    if (runs.length > 0) return exportSet(client, runs, options.out);
    const none = `No run on the task queue "${client.taskQueue}" matches ${filters || 'that'}.`;
    throw new AgentError('UnknownRun', `${none} "polder list" shows the runs that it has.`);
  });
}
