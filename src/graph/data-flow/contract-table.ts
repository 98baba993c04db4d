import type { AgentDefinition } from '../agent-definition.js';
import type { Contract, GraphNode } from '../node.js';
import type { AnyKey } from '../storage-key.js';
import { childrenOf, everyNode } from '../walk.js';
import { contractOf } from './declared.js';

/** What one node says about its data. Keys are given by name. */
export interface ContractRow extends Record<keyof Contract, string[]> {
  node: string;
  /** False if its code may touch any key. */
  declared: boolean;
  promptSource?: string;
  outputKey?: string;
  errorKey?: string;
}

function rowOf(node: GraphNode, path: string): ContractRow {
  const { promptSource, outputKey, errorKey } = node.facts;
  const bodies = node.definition.kind === 'graph' ? childrenOf(node).filter(({ facts }) => facts.part) : [node];
  const contracts = bodies.map(contractOf);
  // The table is also printed for an app with mistakes, whose lists may hold anything.
  const keys = (list: keyof Contract): string[] => [
    ...new Set(contracts.flatMap((contract) => contract?.[list] ?? []).flatMap((key?: AnyKey) => key?.name ?? [])),
  ];
  return {
    node: path,
    declared: contracts.every((contract) => contract !== undefined),
    promptSource,
    outputKey: outputKey?.name,
    errorKey: errorKey?.name,
    reads: keys('reads'),
    optionalReads: keys('optionalReads'),
    writes: keys('writes'),
    optionalWrites: keys('optionalWrites'),
    removes: keys('removes'),
  };
}

/** A row for each agent node, team and function node. */
export function contractRows({ strategy }: AgentDefinition): ContractRow[] {
  return [...everyNode(strategy)]
    .filter(([{ definition, facts }]) => 'promptSource' in facts || (definition.kind === 'function' && !facts.part))
    .map(([node, path]) => rowOf(node, path));
}
