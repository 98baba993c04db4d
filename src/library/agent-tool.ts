import { AgentError } from '../core/failure.js';
import { customSchema, jsonSchemaOf, type Schema } from '../core/schema.js';
import { agentDefinition, subAgent, type Agent } from '../graph/agent-definition.js';
import type { Context } from '../graph/context.js';
import { workflowTool, type Tool } from '../graph/tool.js';
import { objectOf } from './shapes.js';

/** The arguments of an agent's tool: its input if that is an object, and otherwise `{ input }`. */
export type AgentToolArgs<In> = [In] extends [readonly unknown[]]
  ? { input: In }
  : [In] extends [object]
    ? In
    : { input: In };

/** Checks a value and leaves it as it is, since the child parses its own input. */
function checkOnly(schema: Schema): Schema {
  return customSchema<unknown>(jsonSchemaOf(schema), async (value) => {
    const outcome = await schema['~standard'].validate(value);
    return outcome.issues ? outcome : { value };
  });
}

/**
 * A tool that runs an exported agent as a child workflow. Cancellation is passed down and usage up,
 * and the child's failure is an error result. Name and description default to the agent's.
 */
export function agentTool<In, Out>(
  agent: Agent<In, Out>,
  options: { name?: string; description?: string } = {},
): Tool<AgentToolArgs<In>, Out> {
  const definition = agentDefinition(agent);
  const child = subAgent(agent);
  const input = checkOnly(definition.input);
  // Providers take only an object as a tool's parameters.
  const wrapped = jsonSchemaOf(input).type !== 'object';

  async function execute(args: unknown, ctx: Context): Promise<Out> {
    try {
      return await ctx.run(child, (wrapped ? (args as { input: unknown }).input : args) as In);
    } catch (error) {
      // That limit is the child's own, unlike the budget, so the caller can go on.
      if (!(error instanceof AgentError && error.code === 'MaxIterationsReached')) throw error;
      throw new AgentError('ToolFailed', `Agent "${definition.name}" gave up. ${error.message}`, { node: error.node });
    }
  }

  const declaration = {
    name: options.name ?? definition.name,
    description: options.description ?? definition.description ?? `Runs the agent "${definition.name}".`,
    input: wrapped ? objectOf({ input }) : input,
    execute,
    agent: definition,
  };
  return workflowTool(declaration);
}
