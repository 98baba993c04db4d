import { AgentError } from '../contracts/failure.js';
import { preview } from '../contracts/text.js';
import { copyValue } from '../contracts/values.js';
import { describeEdge, NO_MATCH } from '../graph/edge.js';
import type { GraphNode } from '../graph/node.js';
import type { WiredEdge } from '../graph/wiring.js';
import { blame } from './blame.js';
import type { Place } from './place.js';
import type { Visit } from './visit.js';

/** Takes the first edge that matches a node's output. */
export async function followEdge(
  edges: readonly WiredEdge[],
  output: unknown,
  visit: Visit,
  place: Place,
): Promise<{ node: GraphNode; value: unknown }> {
  const ctx = place.run.engine.context(visit, place);
  try {
    for (const { steps, to } of edges) {
      let value = output;
      for (const step of steps) {
        value = await step.apply(value as never, ctx);
        if (value === NO_MATCH) break;
      }
      if (value === NO_MATCH) continue;
      return { node: to, value: value === output ? value : copyValue(value, `The value on the edge to "${to.name}"`) };
    }
    const tried = edges.map((edge) => `${describeEdge(edge)} to "${edge.to.name}"`).join('; ');
    throw new AgentError(
      'StuckInNode',
      `No edge matches the output ${preview(output)}. Tried: ${tried}. Add an edge for this case, or an unconditional one last.`,
    );
  } catch (thrown) {
    place.run.throwIfCancelled();
    throw blame(thrown, visit.path);
  }
}
