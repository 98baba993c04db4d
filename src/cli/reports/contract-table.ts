// What `polder check --contracts` prints.
import { shorten } from '../../core/text.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import { describeGraph, nodeAt, type GraphDescription, type NodeDescription } from '../../graph/describe.js';
import type { Contract } from '../../graph/node.js';
import { table, terminalLine } from '../terminal/output.js';

const HEADINGS = ['NODE', 'PROMPT SOURCE', 'READS', 'OUTPUT KEY', 'FAILURE KEY'];
const MAX_PROMPT_WIDTH = 60;
const MAX_ALIGNED_WIDTH = 400;

/** What one node says about its data. Keys are given by name. */
export interface ContractRow extends Record<keyof Contract, string[]> {
  node: string;
  /** False if its code may touch any key. */
  declared: boolean;
  promptSource?: string;
  outputKey?: string;
  errorKey?: string;
}

function rowOf(node: NodeDescription, graph: GraphDescription): ContractRow {
  const { path, kind, children, promptSource, outputKey, errorKey } = node;
  const bodies =
    kind === 'function' ? [node] : children.map((child) => nodeAt(graph, child)).filter(({ part }) => part);
  const keys = (list: keyof Contract): string[] => [
    ...new Set(bodies.flatMap(({ contract }) => contract?.[list] ?? [])),
  ];
  return {
    node: path,
    declared: bodies.every(({ contract }) => contract !== undefined),
    promptSource,
    outputKey,
    errorKey,
    reads: keys('reads'),
    optionalReads: keys('optionalReads'),
    writes: keys('writes'),
    optionalWrites: keys('optionalWrites'),
    removes: keys('removes'),
  };
}

/** A row for each composite and function node. A sub-agent has a table of its own. */
export function contractRows({ strategy }: AgentDefinition): ContractRow[] {
  const graph = describeGraph(strategy.typed());
  return graph.nodes
    .filter(({ kind, composite, part, inSubAgent }) => !inSubAgent && (composite || (kind === 'function' && !part)))
    .map((node) => rowOf(node, graph));
}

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

/** A row with a very long cell is not aligned, because every other row would be padded to it. */
function tableOf(rows: readonly string[][]): string {
  const isLong = rows.map((cells) => cells.some((cell) => cell.length > MAX_ALIGNED_WIDTH));
  const lines = table(rows.map((cells, index) => (isLong[index] ? [] : cells))).split('\n');
  return rows.map((cells, index) => (isLong[index] ? cells.join('  ') : lines[index])).join('\n');
}

/** One table for each agent. */
export function contractTables(contracts: Readonly<Record<string, readonly ContractRow[]>>): string {
  const tables = Object.entries(contracts).map(
    ([agent, rows]) => `Agent ${agent}\n${tableOf([HEADINGS, ...rows.map(cellsOf)])}`,
  );
  return `${tables.join('\n\n')}\n\n`;
}
