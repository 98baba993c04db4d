// What `polder check --contracts` prints.
import { shorten } from '../../core/text.js';
import type { ContractRow } from '../../graph/data-flow/contract-table.js';
import { table, terminalLine } from '../terminal/output.js';

const HEADINGS = ['NODE', 'PROMPT SOURCE', 'READS', 'OUTPUT KEY', 'FAILURE KEY'];
const MAX_PROMPT_WIDTH = 60;

function keyList(sure: readonly string[], optional: readonly string[], declared: boolean): string {
  return [...sure, ...optional.map((key) => `${key}?`), ...(declared ? [] : ['(undeclared)'])].join(', ');
}

function cellsOf(row: ContractRow): string[] {
  const { node, promptSource = '', reads, optionalReads, writes, optionalWrites, declared, errorKey = '' } = row;
  const cells = [
    node,
    shorten(terminalLine(promptSource), MAX_PROMPT_WIDTH),
    keyList(reads, optionalReads, declared),
    keyList(writes, optionalWrites, declared),
    errorKey,
  ];
  return cells.map((cell) => terminalLine(cell) || '-');
}

/** One table for each agent. */
export function contractTables(contracts: Readonly<Record<string, readonly ContractRow[]>>): string {
  const tables = Object.entries(contracts).map(
    ([agent, rows]) => `Agent ${agent}\n${table([HEADINGS, ...rows.map(cellsOf)])}`,
  );
  return `${tables.join('\n\n')}\n\n`;
}
