import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import type { ListOptions } from '../../record/list-runs.js';
import { usageReport } from '../../record/usage-report.js';
import type { CommonOptions } from '../command.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote, printResult, table, terminalLine } from '../terminal/output.js';

interface Options extends CommonOptions, Pick<ListOptions, 'agent' | 'since' | 'until'> {
  by: string;
  label?: Record<string, string>;
}

function cells(name: string, runs: string, { modelCalls, inputTokens, outputTokens, cost }: UsageTotal): string[] {
  return [terminalLine(name), runs, `${modelCalls}`, `${inputTokens}`, `${outputTokens}`, cost?.toFixed(4) ?? ''];
}

export function action(options: Options): Promise<void> {
  return withConnection(options, {}, async ({ client: { client, taskQueue } }) => {
    const { by, agent, since, until, label: labels } = options;
    const groups = await usageReport(client, taskQueue, by, { agent, since, until, labels });
    const total = groups.reduce<UsageTotal>(
      (sum, { group: _group, runs: _runs, ...used }) => addUsage(sum, used),
      NO_USAGE,
    );
    if (options.json) return printJson({ by, groups, total });
    if (groups.length === 0) return printNote(`There is no usage to sum on the task queue "${taskQueue}".`);
    const rows = groups.map((row) => cells(row.group ?? '(none)', `${row.runs}`, row));
    const heading = [terminalLine(by.toUpperCase()), 'RUNS', 'MODEL CALLS', 'TOKENS IN', 'TOKENS OUT', 'COST'];
    printResult(table([heading, ...rows, cells('total', '', total)]));
  });
}
