// What the edges that leave a node pass on.
import type { EdgeStep } from '../edge.js';
import { takesContext } from '../takes-context.js';
import type { WiredEdge } from '../wiring.js';
import { afterOpaque, collapse, doubted, flowOf, join, mapFlow, mapped, NO_PATH, tested } from './presence.js';
import type { Flow, Presence, ResultTag } from './presence.js';

const TAG_TAKEN_BY: Readonly<Record<string, ResultTag>> = { onSuccessful: 'ok', onFailure: 'failed' };

const without = (flow: Flow, ...tags: readonly ResultTag[]): Flow =>
  new Map([...flow].filter(([tag]) => !tags.includes(tag)));

/** `edge` names the edge in messages. */
function blurred(flow: Flow, { callback }: EdgeStep, edge: string): Flow {
  if (!callback || !takesContext(callback, 1)) return flow;
  const remedy = 'Write keys in nodes that declare them.';
  return mapFlow(flow, (presence) => afterOpaque(presence, `the function on ${edge}`, remedy));
}

/** What goes on past a step, and what it leaves to later edges. */
function split(arriving: Flow, step: EdgeStep, edge: string): { passed: Flow; refused: Flow } {
  const flow = blurred(arriving, step, edge);
  if (!step.conditional) return { passed: mapped(flow), refused: NO_PATH };
  const taken = TAG_TAKEN_BY[step.operator];
  if (!taken) {
    const either = tested(flow, `the condition on ${edge}`);
    return { passed: either, refused: either };
  }
  const unread = tested(without(flow, 'ok', 'failed'), edge);
  const other = taken === 'ok' ? 'failed' : 'ok';
  return {
    passed: flowOf(collapse(join(unread, flowOf(flow.get(taken))))),
    refused: join(unread, flowOf(flow.get(other), other), flowOf(step.filtered ? flow.get(taken) : undefined, taken)),
  };
}

/** What takes an edge, and what is left for the next. */
function alongEdge(offered: Flow, steps: readonly EdgeStep[], edge: string): { passed: Flow; refused: Flow } {
  const [step, ...rest] = steps;
  if (!step) return { passed: offered, refused: NO_PATH };
  const first = split(offered, step, edge);
  const later = alongEdge(first.passed, rest, edge);
  if (later.refused.size === 0) return { passed: later.passed, refused: first.refused };
  // The next edge starts again from the node's output, so what a later step refuses has its old tag.
  const taken = TAG_TAKEN_BY[step.operator];
  const reached = taken ? without(offered, taken === 'ok' ? 'failed' : 'ok') : offered;
  const touched = steps.reduce((flow, each) => blurred(flow, each, edge), reached);
  return { passed: later.passed, refused: join(first.refused, tested(touched, `the condition on ${edge}`)) };
}

/** The flow along each edge, and the key if an edge throws or none matches. */
export function alongEdges(
  edges: readonly WiredEdge[],
  leaving: Flow,
  from: string,
): { flows: Flow[]; failed: Presence | undefined } {
  const flows: Flow[] = [];
  let left = leaving;
  for (const { steps, to } of edges) {
    const { passed, refused } = alongEdge(left, steps, `the edge from "${from}" to "${to.name}"`);
    flows.push(passed);
    left = refused;
  }
  const before = edges.some(({ steps }) => steps.length > 0) ? collapse(leaving) : undefined;
  return { flows, failed: before && doubted(before, `That happens only if an edge from "${from}" fails.`) };
}
