import { AgentError, subAgent, workflowTool } from '../../graph/kit.js';
import type { Agent, Context, AnySchema, Tool } from '../../graph/kit.js';
import { jsonSchemaOf, objectOf, schemaFrom } from '../shapes.js';

/** The arguments of an agent's tool: its input if that is an object, and otherwise `{ input }`. */
export type AgentToolArgs<In> = [In] extends [readonly unknown[]]
  ? { input: In }
  : [In] extends [object]
    ? In
    : { input: In };

/** Checks a value and leaves it as it is. The child parses its input, so a schema's transform would be applied twice. */
function checkOnly(schema: AnySchema): AnySchema {
  async function check(value: unknown) {
    const checked = await schema['~standard'].validate(value);
    return checked.issues ? checked : { value };
  }
  return schemaFrom(() => jsonSchemaOf(schema), check);
}

/**
 * A tool that runs an exported agent as a child workflow. Cancellation is passed down and usage up,
 * and the child's failure is an error result. Name and description default to the agent's.
 */
export function agentTool<In, Out>(
  agent: Agent<In, Out>,
  options: { name?: string; description?: string } = {},
): Tool<AgentToolArgs<In>, Out> {
  const child = subAgent(agent);
  const input = checkOnly(agent.input as AnySchema);
  // Providers take only an object as a tool's parameters.
  const wrapped = jsonSchemaOf(input).type !== 'object';

  async function execute(args: unknown, ctx: Context): Promise<Out> {
    try {
      return await ctx.run(child, (wrapped ? (args as { input: unknown }).input : args) as In);
    } catch (error) {
      // That limit is the child's own, unlike the budget, so the caller can go on.
      if (!(error instanceof AgentError && error.code === 'MaxIterationsReached')) throw error;
      throw new AgentError('ToolFailed', `Agent "${agent.name}" gave up. ${error.message}`, { node: error.node });
    }
  }

  return workflowTool({
    name: options.name ?? agent.name,
    description: options.description ?? agent.description ?? `Runs the agent "${agent.name}".`,
    input: wrapped ? objectOf({ input }) : input,
    execute,
    agent,
  });
}
