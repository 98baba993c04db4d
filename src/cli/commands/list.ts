import { shorten } from '../../core/text.js';
import { elapsed, timeText, waitText } from '../../operations/inspect/wording.js';
import type { ListOptions, RunSummary } from '../../record/list-runs.js';
import type { CommonOptions } from '../command.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote, printResult, table, terminalLine } from '../terminal/output.js';

const REASON_CHARACTERS = 300;

function runTable(runs: readonly RunSummary[]): string {
  const rows = [
    ['ID', 'AGENT', 'STATUS', 'STARTED', 'TIME', 'TOKENS', 'WAITING FOR'],
    ...runs.map(({ id, agent, status, startedAt, endedAt = Date.now(), usage, waiting, blocked }) =>
      [
        ...[id, agent, blocked === undefined ? status : 'blocked', timeText(startedAt), elapsed(endedAt - startedAt)],
        usage ? `${usage.inputTokens + usage.outputTokens}` : '',
        blocked === undefined ? [...new Set(waiting.map(waitText))].join(', ') : shorten(blocked, REASON_CHARACTERS),
      ].map(terminalLine),
    ),
  ];
  return table(rows);
}

export function action(options: CommonOptions & ListOptions): Promise<void> {
  return withConnection(options, {}, async ({ client }) => {
    const runs = await client.list(options);
    if (options.json) return printJson(runs);
    if (runs.length === 0) return printNote(`There are no runs to list on the task queue "${client.taskQueue}".`);
    printResult(runTable(runs));
    if (runs.length === options.limit) printNote('There may be more. Raise --limit to see them.');
  });
}
