// Finds the writes that a saga could not undo. A tool that a node's own code calls is known only if it is annotated.
import type { AgentDefinition } from './agent-definition.js';
import type { GraphNode } from './node.js';
import { resultOf, type Recursion } from './recursion.js';
import { isTool, type ActivityTool, type AnyTool } from './tool.js';
import type { GraphProblem } from './validate.js';
import { childrenOf } from './walk.js';

/** The tools that a model is offered. */
interface Offer {
  readonly tools: readonly AnyTool[];
  /** The nodes that have been seen with tools of these names, since a graph may contain itself. */
  readonly seen: Record<'inSaga' | 'outside', Set<GraphNode>>;
}

interface Surroundings {
  path: string;
  offer: Offer;
  inSaga: boolean;
}

function warningAbout({ name, effect }: ActivityTool): string {
  const consequence = effect === 'once' ? 'stops and asks a person' : 'leaves its effect in place';
  return `Tool "${name}" is called inside a saga, and has no undo, so a saga that fails ${consequence}. Give it an undo, or call it after the saga.`;
}

/** One warning for each such tool. */
export function writesWithoutUndo(root: AgentDefinition): GraphProblem[] {
  const warnings = new Map<string, GraphProblem>();
  const offers = new Map<string, Offer['seen']>();
  const checkedOffers = new Set<Offer>();

  function offerOf(listed: readonly AnyTool[]): Offer {
    const tools = [...new Set(listed)];
    const names = JSON.stringify([...new Set(tools.map((tool) => tool?.name))]);
    const seen = offers.get(names) ?? { inSaga: new Set(), outside: new Set() };
    offers.set(names, seen);
    return { tools, seen };
  }

  function* checkTools(tools: readonly AnyTool[], path: string): Recursion<void> {
    for (const tool of tools.filter((listed) => isTool(listed))) {
      if (tool.kind === 'workflow') {
        if (tool.agent) yield checkAgent(tool.agent, path, true);
      } else if (tool.effect !== 'read' && !tool.undoes && !warnings.has(tool.name)) {
        warnings.set(tool.name, { node: path, message: warningAbout(tool) });
      }
    }
  }

  function checkAgent({ strategy, tools = [] }: AgentDefinition, outer: string, inSaga: boolean): Recursion<void> {
    const path = outer ? `${outer}/${strategy.name}` : strategy.name;
    return checkNode(strategy, { path, offer: offerOf(tools), inSaga });
  }

  function* checkNode(node: GraphNode, around: Surroundings): Recursion<void> {
    const { path, offer, inSaga } = around;
    const seen = offer.seen[inSaga ? 'inSaga' : 'outside'];
    if (seen.has(node)) return;
    seen.add(node);

    const { definition, annotations } = node;
    if ('inner' in definition)
      return yield checkNode(definition.inner, { ...around, inSaga: inSaga || definition.kind === 'saga' });
    // Outside a saga, a sub-agent is checked as the exported agent that it is.
    if (inSaga && definition.kind === 'subAgent') yield checkAgent(definition.agent, path, true);
    if (inSaga && annotations.tools) yield checkTools(annotations.tools, path);
    if (inSaga && annotations.runsTools && !checkedOffers.has(offer)) {
      checkedOffers.add(offer);
      yield checkTools(offer.tools, path);
    }

    const { tools, extraTools = [] } = definition.kind === 'graph' ? definition.options : {};
    const inner = tools || extraTools.length > 0 ? offerOf([...(tools ?? offer.tools), ...extraTools]) : offer;
    for (const child of childrenOf(node))
      yield checkNode(child, { path: `${path}/${child.name}`, offer: inner, inSaga });
  }

  resultOf(checkAgent(root, '', false));
  return [...warnings.values()];
}
