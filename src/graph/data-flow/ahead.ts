// The data-flow check for a run that is under way: from where it stands, and with the values that it has.
import type { AgentDefinition } from '../agent-definition.js';
import { GraphNode, type NodeDefinition } from '../node.js';
import type { AnyKey } from '../storage-key.js';
import type { GraphProblem } from '../validate.js';
import { checkDataFlow } from './check.js';

/** A copy of a graph that starts at the first of `inner`. A loop that comes back to that node enters it as usual. */
function enteredAt(node: GraphNode, [next, ...deeper]: readonly GraphNode[]): GraphNode {
  const { definition } = node;
  const copy = (changed: NodeDefinition): GraphNode => new GraphNode(node.name, changed, node.annotations);
  if (!next) return node;
  if ('inner' in definition) return copy({ ...definition, inner: enteredAt(definition.inner, [next, ...deeper]) });
  if (definition.kind !== 'graph') return node;

  const wiring = definition.wiring();
  const first = enteredAt(next, deeper);
  const edgesFrom = new Map(wiring.edgesFrom).set(wiring.start, [{ from: wiring.start, to: first, steps: [] }]);
  edgesFrom.set(
    first,
    (wiring.edgesFrom.get(next) ?? []).map((edge) => ({ ...edge, from: first })),
  );
  const midway = { ...wiring, nodes: [...new Set([...wiring.nodes, first])], edgesFrom };
  // Its local keys have their values already.
  return copy({ ...definition, options: { ...definition.options, locals: undefined }, wiring: () => midway });
}

/** The reads that will surely find nothing on some path. `position`: the nodes that the run is in, below its strategy. */
export function unservedReads(
  agent: AgentDefinition,
  position: readonly GraphNode[],
  stored: readonly string[],
): GraphProblem[] {
  const seeded = stored.map((name) => ({ name }) as AnyKey);
  return checkDataFlow({ ...agent, strategy: enteredAt(agent.strategy, position), seeded }).errors;
}
