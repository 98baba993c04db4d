// What a test gives in the place of tools and people.
import { executeTool, type Execution, type RunnableTool } from '../../activities/execute-tool.js';
import type { App } from '../../app/load-app.js';
import { AgentError } from '../../core/failure.js';
import type { Awaitable, Json } from '../../core/json.js';
import { preview, suggestion } from '../../core/text.js';
import type { RunInfo, ToolContext, ToolDependencies } from '../../core/tool.js';
import { memoryFiles } from '../../files/memory-files.js';
import type { Decision, HumanRequest } from '../../format/people.js';
import type { ActivityTool } from '../../graph/tool.js';
import { inThePresent } from '../../memory/chance.js';

/** For the calls that no record answers. */
export interface StandIns {
  /** By tool name. Each is given the parsed arguments, and no dependencies. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each function has its own tool's arguments
  tools?: Readonly<Record<string, (args: any, ctx: ToolContext) => unknown>>;
  /** Plays the people of a case that has no history. Returning nothing leaves the run waiting. */
  answer?: (request: HumanRequest) => Awaitable<Decision | undefined>;
}

export function refuseUnknownTools({ tools }: App, given: StandIns['tools'] = {}): void {
  const names = [...tools.keys()];
  for (const [name, standIn] of Object.entries(given)) {
    if (!tools.has(name))
      throw new AgentError(
        'InvalidInput',
        `"tools" has ${preview(name)}, and the app has not.${suggestion(name, names)}`,
      );
    if (typeof standIn !== 'function')
      throw new AgentError('InvalidInput', `"tools" must give ${preview(name)} a function of its arguments.`);
  }
}

/** Undefined if the test has none for this tool. Of the tool itself, only the schemas are used. */
export function callStandIn(
  { tools = {} }: StandIns,
  tool: ActivityTool,
  args: Json,
  run: RunInfo & { idempotencyKey: string },
): Promise<Execution> | undefined {
  const execute = Object.hasOwn(tools, tool.name) ? tools[tool.name] : undefined;
  if (!execute) return undefined;
  const { implementation, ...declared } = tool as ActivityTool & RunnableTool;
  const { input, output, declaredAt } = implementation;
  const standIn = { ...declared, implementation: { input, output, declaredAt, execute, needsApproval: false } };
  const { signal } = new AbortController();
  const context = { ...run, attempt: 1, signal, dependencies: {} as ToolDependencies, files: memoryFiles() };
  return inThePresent(() => executeTool(standIn, args, context));
}
