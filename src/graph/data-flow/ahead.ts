// The data-flow check for a run that is under way: from where it stands, and with the values that it has.
import type { AgentDefinition } from '../agent-definition.js';
import { GraphNode, type NodeDefinition } from '../node.js';
import { everyNode } from '../walk.js';
import { keysReadIn } from './check.js';
import { reachesStorage } from './declared.js';
import { KeyFlow } from './key-flow.js';
import { KeyIndex } from './keys.js';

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

/** The reads that may find nothing, by key and by the reader's path. */
function doubtfulReads(
  { strategy, tools = [] }: AgentDefinition,
  stored: readonly { name: string }[],
): KeyFlow['reads'] {
  const index = new KeyIndex(strategy, keysReadIn(everyNode(strategy)));
  const flow = new KeyFlow(index, strategy);
  flow.follow(tools.some(reachesStorage), index.of(stored));
  return flow.reads;
}

/**
 * The reads that may find nothing in this run. `position`: the nodes that it is in, below its strategy.
 * A doubt that a fresh run has too is left out: only code without a contract can settle that.
 */
export function unservedReads(
  agent: AgentDefinition,
  position: readonly GraphNode[],
  stored: readonly string[],
): { node: string; key: string }[] {
  const fresh = doubtfulReads(agent, agent.seeded ?? []);
  const midway = { ...agent, strategy: enteredAt(agent.strategy, position) };
  const ahead = doubtfulReads(
    midway,
    stored.map((name) => ({ name })),
  );
  return [...ahead].flatMap(([key, readers]) =>
    [...readers]
      .filter(([node, { certain }]) => certain || !fresh.get(key)?.has(node))
      .map(([node]) => ({ node, key })),
  );
}
