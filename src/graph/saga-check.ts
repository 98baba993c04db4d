// Finds the writes that a saga could not undo. A tool that a node's own code calls is known only if it is annotated.
import type { AgentDefinition } from './agent-definition.js';
import type { GraphNode } from './node.js';
import { isTool, type ActivityTool, type AnyTool } from './tool.js';
import type { GraphProblem } from './validate.js';
import { childrenOf } from './walk.js';

interface Surroundings {
  path: string;
  /** The tools that a model is offered here. */
  offered: readonly AnyTool[];
  inSaga: boolean;
}

function warningAbout({ name, effect }: ActivityTool): string {
  const consequence = effect === 'once' ? 'stops and asks a person' : 'leaves its effect in place';
  return `Tool "${name}" is called inside a saga, and has no undo, so a saga that fails ${consequence}. Give it an undo, or call it after the saga.`;
}

/** One warning for each such tool. */
export function writesWithoutUndo(root: AgentDefinition): GraphProblem[] {
  const warnings = new Map<string, GraphProblem>();
  /** With which offers each node has been seen, since a graph may contain itself. */
  const seen = new Map<GraphNode, Set<string>>();

  function checkTool(tool: AnyTool, { path, inSaga }: Surroundings): void {
    if (!inSaga || !isTool(tool)) return;
    if (tool.kind === 'workflow') {
      if (tool.agent) checkAgent(tool.agent, path, inSaga);
    } else if (tool.effect !== 'read' && !tool.undoes && !warnings.has(tool.name)) {
      warnings.set(tool.name, { node: path, message: warningAbout(tool) });
    }
  }

  function checkAgent({ strategy, tools = [] }: AgentDefinition, outer: string, inSaga: boolean): void {
    checkNode(strategy, { path: outer ? `${outer}/${strategy.name}` : strategy.name, offered: tools, inSaga });
  }

  function checkNode(node: GraphNode, around: Surroundings): void {
    const situation = JSON.stringify([around.inSaga, [...new Set(around.offered.map((tool) => tool?.name))]]);
    const situations = seen.get(node) ?? new Set();
    if (situations.has(situation)) return;
    seen.set(node, situations.add(situation));

    const { definition, annotations } = node;
    if ('inner' in definition)
      return checkNode(definition.inner, { ...around, inSaga: around.inSaga || definition.kind === 'saga' });
    // Outside a saga, a sub-agent is checked as the exported agent that it is.
    if (definition.kind === 'subAgent' && around.inSaga) checkAgent(definition.agent, around.path, true);
    for (const tool of [...(annotations.tools ?? []), ...(annotations.runsTools ? around.offered : [])])
      checkTool(tool, around);

    const { tools = around.offered, extraTools = [] } = definition.kind === 'graph' ? definition.options : {};
    for (const child of childrenOf(node))
      checkNode(child, { ...around, path: `${around.path}/${child.name}`, offered: [...tools, ...extraTools] });
  }

  checkAgent(root, '', false);
  return [...warnings.values()];
}
