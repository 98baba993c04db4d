import { GraphNode, type NodeDefinition } from '../graph/node.js';
import type { Wiring } from '../graph/wiring.js';

function rewired(wiring: Wiring, swap: (node: GraphNode) => GraphNode): Wiring {
  const edgesFrom = [...wiring.edgesFrom].map(
    ([from, edges]) => [swap(from), edges.map((edge) => ({ ...edge, from: swap(from), to: swap(edge.to) }))] as const,
  );
  return { ...wiring, nodes: wiring.nodes.map(swap), edgesFrom: new Map(edgesFrom) };
}

/**
 * A copy of a team's graph with other nodes in the place of its members, wherever they are: under
 * `attempt()`, in a branch or in a subgraph. Other agent nodes and teams are not entered.
 */
export function replaceNodes(team: GraphNode, replacement: (node: GraphNode) => GraphNode | undefined): GraphNode {
  const swapped = new Map<GraphNode, GraphNode>();

  function copied(definition: NodeDefinition): NodeDefinition {
    if ('inner' in definition) return { ...definition, inner: swap(definition.inner) };
    if ('branches' in definition) return { ...definition, branches: definition.branches.map(swap) };
    if (definition.kind !== 'graph') return definition;
    let built: Wiring | undefined;
    return { ...definition, wiring: () => (built ??= rewired(definition.wiring(), swap)) };
  }

  function copy(node: GraphNode): GraphNode {
    const definition = copied(node.definition);
    return definition === node.definition ? node : new GraphNode(node.name, definition, node.facts);
  }

  function swap(node: GraphNode): GraphNode {
    const result = swapped.get(node) ?? replacement(node) ?? ('promptSource' in node.facts ? node : copy(node));
    swapped.set(node, result);
    return result;
  }

  return copy(team);
}
