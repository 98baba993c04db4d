// Takes a flow along the edges of one graph, until no node can be reached in a worse way.
import type { GraphNode } from '../node.js';
import type { Recursion } from '../recursion.js';
import { edgesInto, postOrder } from '../walk.js';
import type { WiredEdge, Wiring } from '../wiring.js';
import { alongEdges } from './edge-flow.js';
import { NO_KEYS } from './keys.js';
import { differing, join, NO_PATH, worst, type Exits, type Flow, type Presence } from './presence.js';

export function* acrossGraph(
  wiring: Wiring,
  entry: Flow,
  visit: (node: GraphNode, flow: Flow) => Recursion<Exits>,
  labelOf: (node: GraphNode) => string,
): Recursion<Exits> {
  const { start, finish, edgesFrom } = wiring;
  const into = edgesInto(wiring);
  const carried = new Map<WiredEdge, Flow>();
  const failures = new Map<GraphNode, Presence | undefined>();
  const arrivals = new Map<GraphNode, Flow>();
  /** Of paths that are equally bad, the one that was found first is shown, and then the shorter. */
  function arriving(node: GraphNode): Flow {
    const flows = (into.get(node) ?? []).map((edge) => carried.get(edge) ?? NO_PATH);
    const joined = join(arrivals.get(node) ?? NO_PATH, ...flows);
    arrivals.set(node, joined);
    return joined;
  }
  const pending = new Set([start]);
  const next = (node: GraphNode): GraphNode[] => (edgesFrom.get(node) ?? []).map(({ to }) => to).reverse();

  // A sweep follows the edges from where the last one ended, so that one is enough for a whole row of loops.
  while (pending.size > 0) {
    for (const node of postOrder([...pending].reverse(), next).reverse()) {
      if (!pending.delete(node) || node === finish) continue;
      const earlier = arrivals.get(node);
      const flow = arriving(node);
      if (earlier && differing(flow, earlier) === NO_KEYS) continue;
      const exits: Exits = node === start ? { ok: entry, failed: undefined } : yield visit(node, flow);
      const edges = edgesFrom.get(node) ?? [];
      const routed = alongEdges(edges, exits.ok, labelOf(node));
      failures.set(node, worst(failures.get(node), exits.failed, routed.failed));
      for (const [index, edge] of edges.entries()) {
        const known = carried.get(edge) ?? NO_PATH;
        const joined = join(known, routed.flows[index] ?? NO_PATH);
        if (differing(joined, known) === NO_KEYS) continue;
        carried.set(edge, joined);
        pending.add(edge.to);
      }
    }
  }
  return { ok: arriving(finish), failed: worst(...[...into.keys()].map((node) => failures.get(node))) };
}
