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
  const labelsOf = ({ labels = {} }: RunSummary): string =>
    Object.entries(labels)
      .map((label) => label.join('='))
      .join(' ');
  const addColumn = (title: string, cellOf: (run: RunSummary) => string): void => {
    for (const [index, cell] of [title, ...runs.map(cellOf)].entries()) rows[index]?.push(terminalLine(cell));
  };
  if (runs.some(({ labels }) => labels)) addColumn('LABELS', labelsOf);
  if (new Set(runs.map(({ id }) => id)).size < runs.length) addColumn('--run-id', ({ segment = '' }) => segment);
  return table(rows);
}

export function action(options: CommonOptions & ListOptions & { label?: Record<string, string> }): Promise<void> {
  return withConnection(options, {}, async ({ client }) => {
    const runs = await client.list({ ...options, labels: options.label });
    if (options.json) return printJson(runs);
    if (runs.length === 0) return printNote(`There are no runs to list on the task queue "${client.taskQueue}".`);
    printResult(runTable(runs));
    if (runs.length === options.limit)
      printNote(`There may be more. Raise --limit to see them, or add: --after ${runs.at(-1)?.cursor}`);
  });
}
