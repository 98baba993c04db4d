// What nodes declare about keys, whatever the path.
import type { Contract, GraphNode } from '../node.js';
import type { AnyKey } from '../storage-key.js';
import { takesContext } from '../takes-context.js';
import { workflowCode, type AnyTool } from '../tool.js';
import { childrenOf } from '../walk.js';

export function names(keys: readonly (AnyKey | undefined)[] | undefined, key: string): boolean {
  return keys?.some((listed) => listed?.name === key) ?? false;
}

export function contractOf({ definition }: GraphNode): Contract | undefined {
  return definition.kind === 'function' ? definition.contract : undefined;
}

/** The keys to which this node itself may give a value. */
export function keysWrittenBy(node: GraphNode): AnyKey[] {
  const { writes = [], optionalWrites = [] } = contractOf(node) ?? {};
  return [...writes, ...optionalWrites, ...(node.annotations.errorKey ? [node.annotations.errorKey] : [])];
}

/** Whether a write or a removal of the key is declared in a node, and can leave it. */
export function changes(outer: GraphNode, key: string, seen: Set<GraphNode> = new Set()): boolean {
  const node = outer.core;
  const { definition } = node;
  if (seen.has(node)) return false;
  seen.add(node);
  if (definition.kind === 'graph' && names(definition.options.locals, key)) return false;
  if ('merge' in definition && 'keep' in definition.merge && !names(definition.merge.keep, key)) return false;
  if (names(keysWrittenBy(node), key) || names(contractOf(node)?.removes, key)) return true;
  return childrenOf(node).some((child) => changes(child, key, seen));
}

export function reachesStorage(tool: AnyTool): boolean {
  return workflowCode(tool).some((execute) => takesContext(execute, 1));
}

/** The path under which a node is reported: a part goes by that of the node around it. */
export function reportedPath({ name, core }: GraphNode, path: string): string {
  return core.annotations.part ? path.slice(0, -name.length - 1) : path;
}
