// Visiting the nodes of a graph, and copying it.
import { GraphNode, structureOf, type AnyNode, type Node, type NodeDefinition } from './node.js';
import { resultOf, type Recursion } from './recursion.js';
import type { WiredEdge, Wiring } from './wiring.js';

/** The nodes directly inside a node. */
export function childrenOf(parent: GraphNode): readonly GraphNode[] {
  const { definition } = parent.core;
  if (definition.kind === 'graph') return definition.wiring().nodes;
  return 'branches' in definition ? definition.branches : [];
}

/** Every node under a root, once, with the first path that reaches it. Wrapped nodes follow their wrappers. */
export function everyNode(root: GraphNode): Map<GraphNode, string> {
  const paths = new Map<GraphNode, string>();
  function* visit(node: GraphNode, path: string): Recursion<void> {
    if (paths.has(node)) return;
    paths.set(node, path);
    if ('inner' in node.definition) yield visit(node.definition.inner, path);
    else for (const child of childrenOf(node)) yield visit(child, `${path}/${child.name}`);
  }
  resultOf(visit(root, root.name));
  return paths;
}

/** The roots and the nodes that `next` leads to, each after those that it leads to, except around a loop. */
export function postOrder(roots: readonly GraphNode[], next: (node: GraphNode) => readonly GraphNode[]): GraphNode[] {
  const seen = new Set<GraphNode>();
  const order: GraphNode[] = [];
  function* visit(node: GraphNode): Recursion<void> {
    seen.add(node);
    for (const neighbour of next(node)) if (!seen.has(neighbour)) yield visit(neighbour);
    order.push(node);
  }
  for (const root of roots) if (!seen.has(root)) resultOf(visit(root));
  return order;
}

/** The nodes that nodeStart leads to, with the edges by which it does. What is nearer to nodeStart comes first. */
export function edgesInto({ start, edgesFrom }: Wiring): Map<GraphNode, WiredEdge[]> {
  const into = new Map<GraphNode, WiredEdge[]>([[start, []]]);
  for (const node of into.keys()) {
    for (const edge of edgesFrom.get(node) ?? []) {
      if (!into.has(edge.to)) into.set(edge.to, []);
      into.get(edge.to)?.push(edge);
    }
  }
  return into;
}

function rewired(wiring: Wiring, swap: (node: GraphNode) => GraphNode): Wiring {
  const edgesFrom = [...wiring.edgesFrom].map(
    ([from, edges]) => [swap(from), edges.map((edge) => ({ ...edge, from: swap(from), to: swap(edge.to) }))] as const,
  );
  return { ...wiring, nodes: wiring.nodes.map(swap), edgesFrom: new Map(edgesFrom) };
}

/**
 * A copy of a graph with other nodes in the place of some, wherever they are: under `attempt()`, in a branch or in a
 * subgraph. Composites inside it are not entered. A replacement must take and give the same types.
 */
export function replaceNodes<In, Out>(
  graph: Node<In, Out>,
  replacement: (node: AnyNode) => AnyNode | undefined,
): Node<In, Out> {
  const swapped = new Map<GraphNode, GraphNode>();

  function copied(definition: NodeDefinition): NodeDefinition {
    if ('inner' in definition) return { ...definition, inner: swap(definition.inner) };
    if ('branches' in definition) return { ...definition, branches: definition.branches.map(swap) };
    if (definition.kind !== 'graph') return definition;
    let built: Wiring | undefined;
    const wiring = (): Wiring => {
      built ??= rewired(definition.wiring(), swap);
      return built;
    };
    return { ...definition, wiring };
  }

  function copy(node: GraphNode): GraphNode {
    const definition = copied(node.definition);
    if (definition === node.definition) return node;
    return new GraphNode(node.name, definition, node.annotations, node.formerNames);
  }

  function replaced(node: GraphNode): GraphNode {
    const other = replacement(node.typed());
    if (other) return structureOf(other);
    return node.annotations.composite ? node : copy(node);
  }

  function swap(node: GraphNode): GraphNode {
    const result = swapped.get(node) ?? replaced(node);
    swapped.set(node, result);
    return result;
  }

  return copy(structureOf(graph)).typed();
}
