import { Option, type Command } from 'commander';
import { elapsed, timeText, waitText } from '../../operations/inspect/wording.js';
import type { ListOptions, RunSummary } from '../../record/list-runs.js';
import { positiveInteger } from '../amounts.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { printJson, printNote, printResult } from '../output.js';
import { withSession } from '../session.js';
import { table } from '../table.js';
import { terminalLine } from '../terminal-text.js';

const STATUSES = ['running', 'completed', 'failed', 'cancelled', 'terminated', 'timedOut'];

function runTable(runs: readonly RunSummary[]): string {
  const rows = [
    ['ID', 'AGENT', 'STATUS', 'STARTED', 'TIME', 'TOKENS', 'WAITING FOR'],
    ...runs.map(({ id, agent, status, startedAt, endedAt = Date.now(), usage, waiting }) =>
      [
        ...[id, agent, status, timeText(startedAt), elapsed(endedAt - startedAt)],
        usage ? `${usage.inputTokens + usage.outputTokens}` : '',
        [...new Set(waiting.map(waitText))].join(', '),
      ].map(terminalLine),
    ),
  ];
  return table(rows);
}

function list(options: CommonOptions & ListOptions): Promise<void> {
  return withSession(options, {}, async ({ client }) => {
    const runs = await client.list(options);
    if (options.json) return printJson(runs);
    if (runs.length === 0) return printNote(`There are no runs to list on the task queue "${client.taskQueue}".`);
    printResult(runTable(runs));
    if (runs.length === options.limit) printNote('There may be more. Raise --limit to see them.');
  });
}

export const listCommand: Command = defineCommand('list', 'List runs: the open ones, and then the latest to end')
  .option('--waiting', 'only runs that wait for an answer, an approval or a message')
  .addOption(new Option('--status <status>', 'only runs that stand so').choices(STATUSES))
  .option('--agent <name>', 'only runs of this agent', notEmpty)
  .option('--limit <count>', 'the most to list', positiveInteger, 50)
  .action(list);
