// What nodes declare about keys, whatever the path.
import type { Contract, GraphNode } from '../node.js';
import type { AnyKey } from '../storage-key.js';
import { takesContext } from '../takes-context.js';
import { workflowCode, type AnyTool } from '../tool.js';

const SHOWN_NAMES = 16;

export function contractOf({ definition }: GraphNode): Contract | undefined {
  return definition.kind === 'function' ? definition.contract : undefined;
}

/** The keys to which this node itself may give a value. */
export function keysWrittenBy(node: GraphNode): AnyKey[] {
  const { writes = [], optionalWrites = [] } = contractOf(node) ?? {};
  return [...writes, ...optionalWrites, ...(node.annotations.errorKey ? [node.annotations.errorKey] : [])];
}

export function reachesStorage(tool: AnyTool): boolean {
  return workflowCode(tool).some((execute) => takesContext(execute, 1));
}

/** The path under which a node is reported: a part goes by that of the node around it. */
export function reportedPath({ name, core }: GraphNode, path: string): string {
  return core.annotations.part ? path.slice(0, -name.length - 1) : path;
}

/** A list for a message, without its middle if it is long. */
export function abridged(names: readonly string[]): readonly string[] {
  const half = SHOWN_NAMES / 2;
  return names.length > SHOWN_NAMES ? [...names.slice(0, half), '…', ...names.slice(-half)] : names;
}
