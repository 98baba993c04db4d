// A graph as plain JSON, for whatever draws or lists it.
import { isAgent, type AnyAgent } from './agent-definition.js';
import { describeEdge } from './edge.js';
import { structureOf, type AnyNode, type Contract, type GraphNode } from './node.js';
import { childrenOf, everyNode } from './walk.js';
import type { Wiring } from './wiring.js';

/** A node where it stands: in a graph, as a branch, or as the root. */
export interface NodeUse {
  /** Its index in `GraphDescription.nodes`. */
  node: number;
  /** What was applied to it here, innermost first. */
  wrappers: ('transform' | 'attempt' | 'saga')[];
}

/** An edge of a graph. An end is an index in the graph's `children`, or `nodeStart` or `nodeFinish`. */
export interface EdgeDescription {
  from: number | string;
  to: number | string;
  /** Its label, or else its operators, such as `onToolCall(refund)`. Empty for a plain edge. */
  text: string;
  label?: string;
}

/** One node, however often it is used. Keys are given by name. */
export interface NodeDescription {
  name: string;
  /** The first path that reaches it. */
  path: string;
  kind: 'function' | 'graph' | 'parallel' | 'map' | 'subAgent';
  /** A graph's nodes, a fork's branches, or a sub-agent's strategy. */
  children: NodeUse[];
  /** Grouped by source, and in the order in which they are tried. */
  edges: EdgeDescription[];
  /** How a fork's branches end, such as `collect`. */
  merge?: string;
  /** The agent that a `subAgent` runs. */
  agent?: string;
  /** Only a sub-agent reaches it. */
  inSubAgent: boolean;
  /** Absent for a function that may touch any key, and for the other kinds. */
  contract?: Record<keyof Contract, string[]>;
  /** This and the rest are its annotations. */
  composite?: boolean;
  part?: boolean;
  promptSource?: string;
  outputKey?: string;
  errorKey?: string;
}

/** A table of nodes that refer to each other by index, so a graph that is shared or contains itself is listed once. */
export interface GraphDescription {
  root: NodeUse;
  nodes: NodeDescription[];
}

function wrappersOf(node: GraphNode): NodeUse['wrappers'] {
  const wrappers: NodeUse['wrappers'] = [];
  for (let at = node.definition; 'inner' in at; at = at.inner.definition) wrappers.push(at.kind);
  return wrappers.reverse();
}

function describeEdges({ nodes, edgesFrom }: Wiring): EdgeDescription[] {
  const indexes = new Map(nodes.map((node, index) => [node, index]));
  const end = (node: GraphNode): number | string => indexes.get(node) ?? node.name;
  const edges = [...edgesFrom.values()].flat();
  return edges.map((edge) => ({ from: end(edge.from), to: end(edge.to), text: describeEdge(edge), label: edge.label }));
}

function describeContract(contract: Contract): NodeDescription['contract'] {
  // An app with mistakes is described too, and its lists may hold anything.
  const names = (list: keyof Contract): string[] => [contract[list]].flat().flatMap((key) => key?.name ?? []);
  return {
    reads: names('reads'),
    optionalReads: names('optionalReads'),
    writes: names('writes'),
    optionalWrites: names('optionalWrites'),
    removes: names('removes'),
  };
}

/** A node, or an agent's strategy, with all that is inside it, as plain JSON. */
export function describeGraph(graph: AnyNode | AnyAgent): GraphDescription {
  const root = structureOf(isAgent(graph) ? graph.strategy : graph);
  const own = everyNode(root);
  // Sub-agents come last, so that a node which one shares with its caller has the caller's path.
  const paths = new Map(own);
  for (const [{ definition }, path] of paths) {
    if (definition.kind !== 'subAgent' || paths.has(definition.agent.strategy)) continue;
    for (const [node, rest] of everyNode(definition.agent.strategy)) {
      if (!paths.has(node)) paths.set(node, `${path}/${rest}`);
    }
  }
  const cores = [...paths].filter(([node]) => node === node.core);
  const indexes = new Map(cores.map(([node], index) => [node, index]));
  const use = (node: GraphNode): NodeUse => ({ node: indexes.get(node.core) as number, wrappers: wrappersOf(node) });

  const nodes = cores.map(([node, path]): NodeDescription => {
    const { name, definition, annotations } = node;
    const { composite, part, promptSource, outputKey, errorKey } = annotations;
    const agent = definition.kind === 'subAgent' ? definition.agent : undefined;
    return {
      name,
      path,
      kind: definition.kind as NodeDescription['kind'],
      children: (agent ? [agent.strategy] : childrenOf(node)).map(use),
      edges: definition.kind === 'graph' ? describeEdges(definition.wiring()) : [],
      merge: 'merge' in definition ? definition.merge.kind : undefined,
      agent: agent?.name,
      inSubAgent: !own.has(node),
      contract:
        definition.kind === 'function' ? definition.contract && describeContract(definition.contract) : undefined,
      composite,
      part,
      promptSource,
      outputKey: outputKey?.name,
      errorKey: errorKey?.name,
    };
  });
  // Drops the fields that are undefined.
  return JSON.parse(JSON.stringify({ root: use(root), nodes })) as GraphDescription;
}

export function nodeAt({ nodes }: GraphDescription, { node }: NodeUse): NodeDescription {
  return nodes[node] as NodeDescription;
}
