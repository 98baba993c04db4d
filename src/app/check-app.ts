// Everything that can be known to be wrong before a run.
import { authorFrame } from '../core/blame.js';
import { notASchema, notDescribable } from '../core/schema.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import { checkDataFlow, type CheckReport } from '../graph/data-flow/check.js';
import type { GraphNode } from '../graph/node.js';
import { Renames } from '../graph/renames.js';
import { writesWithoutUndo } from '../graph/saga-check.js';
import { isTool, type AnyTool } from '../graph/tool.js';
import { refuseProblems, structuralProblems, type GraphProblem } from '../graph/validate.js';
import { everyNode } from '../graph/walk.js';
import type { App } from './load-app.js';

function* unexportedAgent(app: App, agent: AgentDefinition): Iterable<string> {
  if (app.agents.get(agent.name) === agent) return;
  yield `Its sub-agent "${agent.name}" is not exported. Export it from agents.ts.`;
}

function* toolProblems(app: App, tools: readonly AnyTool[]): Iterable<string> {
  for (const tool of tools as readonly unknown[]) {
    if (isTool(tool) && tool.kind === 'workflow' && tool.agent) yield* unexportedAgent(app, tool.agent);
    const badInput = isTool(tool) && tool.kind === 'workflow' && notDescribable(tool.input);
    if (badInput) yield `Tool "${tool.name}" has an input that ${badInput}`;
    if (!isTool(tool) || tool.kind !== 'activity' || app.tools.get(tool.name) === tool) continue;
    const declaredAt = authorFrame(tool.implementation?.declaredAt) ?? 'workflow code';
    yield `Tool "${tool.name}", declared in ${declaredAt}, is not an export of a tool file. Move it to tools.ts, a *.tools.ts file or tools/, and export it.`;
  }
}

function* wiringToApp(app: App, { definition, annotations }: GraphNode): Iterable<string> {
  const { tools = [], extraTools = [] } = definition.kind === 'graph' ? definition.options : {};
  yield* toolProblems(app, [...tools, ...extraTools, ...(annotations.tools ?? [])]);
  if (definition.kind === 'subAgent') yield* unexportedAgent(app, definition.agent);
}

function* agentErrors(app: App, exportName: string, agent: AgentDefinition): Iterable<GraphProblem> {
  const { name, tools = [], strategy } = agent;
  if (exportName !== name) {
    yield {
      node: name,
      message: `It is exported as "${exportName}", and Temporal starts workflows by that name. Make the export and the agent's name the same.`,
    };
  }
  for (const part of ['input', 'output', 'caller'] as const) {
    const problem = (part === 'input' || agent[part]) && notASchema(agent[part]);
    if (problem) yield { node: name, message: `Its ${part} ${problem}` };
  }
  for (const message of toolProblems(app, tools)) yield { node: name, message };
  yield* structuralProblems(agent);
  yield* new Renames(strategy).conflicts;
  for (const [node, path] of everyNode(strategy)) {
    for (const message of wiringToApp(app, node)) yield { node: path, message };
  }
}

export function checkApp(app: App): CheckReport {
  const errors = [...app.agents].flatMap(([exportName, agent]) => [...agentErrors(app, exportName, agent)]);
  // A graph that is wired wrongly has paths that its author never meant.
  const wired = [...app.agents.values()].filter((agent) => structuralProblems(agent).length === 0);
  const flows = wired.map(checkDataFlow);
  return {
    errors: [...errors, ...flows.flatMap((flow) => flow.errors)],
    warnings: [...flows.flatMap((flow) => flow.warnings), ...wired.flatMap(writesWithoutUndo)],
  };
}

/** Throws one `InvalidGraph` with every error, and otherwise gives the warnings. */
export function refuseInvalidApp(app: App): GraphProblem[] {
  const { errors, warnings } = checkApp(app);
  refuseProblems('The app', errors);
  return warnings;
}
