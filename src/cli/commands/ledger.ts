import { shorten, toJsonText } from '../../core/text.js';
import type { LedgerEntry } from '../../core/tool.js';
import { publicEntry } from '../../format/ledger.js';
import { readLedger } from '../../record/ledger.js';
import type { CommonOptions } from '../command.js';
import { withConnection } from '../session/connection.js';
import { printJson, printNote, printResult, table, terminalLine } from '../terminal/output.js';

const MAX_ARGUMENT_CHARACTERS = 60;

function row({ id, tool, args, node, status, inDoubt, outstanding, approvedBy, settledBy }: LedgerEntry): string[] {
  const notes = [
    inDoubt && status !== 'unknown' && 'in doubt',
    outstanding && 'outstanding',
    approvedBy && `approved by ${approvedBy}`,
    settledBy && `settled by ${settledBy}`,
  ];
  const shown = args === undefined ? '' : shorten(toJsonText(args), MAX_ARGUMENT_CHARACTERS);
  return [id, status, tool, shown, node, notes.filter(Boolean).join(', ')];
}

export async function action(id: string, options: CommonOptions): Promise<void> {
  await withConnection(options, {}, async (connection) => {
    const survey = await readLedger(connection.client.client, id);
    const entries = survey.entries.map(({ entry }) => publicEntry(entry));
    for (const gap of survey.gaps)
      printNote(terminalLine(`The server no longer has ${gap}, so entries may be missing.`));
    if (options.json) return printJson({ entries, gaps: survey.gaps });
    if (entries.length === 0) return printNote(`Run ${id} has called no idempotent or once tool.`);
    printResult(table([['ENTRY', 'STATUS', 'TOOL', 'ARGUMENTS', 'NODE', ''], ...entries.map(row)]));

    const open = entries.filter(({ inDoubt, outstanding }) => inDoubt ?? outstanding);
    if (open.length === 0) return;
    const command = survey.tip.end
      ? connection.commandLine('resume', id, '--settle', 'ENTRY=JSON')
      : connection.commandLine('settle', id, 'ENTRY');
    printNote(`In doubt or outstanding: ${open.length}. Find out what happened, and say so with: ${command}`);
  });
}
