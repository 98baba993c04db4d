import { andThen, settle } from '../core/awaitable.js';
import { blame } from '../core/blame.js';
import { AgentError } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import { preview } from '../core/text.js';
import { copyValue } from '../core/values.js';
import type { Context } from '../graph/context.js';
import { describeEdge, NO_MATCH } from '../graph/edge.js';
import type { GraphNode } from '../graph/node.js';
import type { WiredEdge } from '../graph/wiring.js';
import type { Place } from './place.js';

interface Arrival {
  node: GraphNode;
  value: unknown;
}

function stuck(edges: readonly WiredEdge[], output: unknown): AgentError {
  const tried = edges.map((edge) => `${describeEdge(edge)} to "${edge.to.name}"`).join('; ');
  return new AgentError(
    'StuckInNode',
    `No edge matches the output ${preview(output)}. Tried: ${tried}. Add an edge for this case, or an unconditional one last.`,
  );
}

/** Takes the first edge that matches a node's output. */
export function followEdge(
  edges: readonly WiredEdge[],
  output: unknown,
  place: Place,
  ctx: Context,
): Awaitable<Arrival> {
  function along(edgeIndex: number, stepIndex: number, value: unknown): Awaitable<Arrival> {
    const edge = edges[edgeIndex];
    if (!edge) throw stuck(edges, output);
    const step = edge.steps[stepIndex];
    if (!step) return { node: edge.to, value };
    return andThen(step.apply(value as never, ctx), (next) =>
      next === NO_MATCH ? along(edgeIndex + 1, 0, output) : along(edgeIndex, stepIndex + 1, next),
    );
  }
  return settle(
    () => along(0, 0, output),
    ({ node, value }) => ({
      node,
      value: value === output ? value : copyValue(value, `The value on the edge to "${node.name}"`),
    }),
    (thrown) => {
      place.run.throwIfCancelled();
      throw blame(thrown, ctx.path);
    },
  );
}
