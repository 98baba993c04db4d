import { annotate, node, user } from '../../graph/kit.js';
import type {
  Context,
  ExecuteToolsOptions,
  Node,
  Result,
  Tool,
  ToolCall,
  ToolCallOptions,
  ToolResult,
} from '../../graph/kit.js';
import { resultText, toJsonText } from '../wording.js';

/** A node that runs a model's calls. It has no contract, or a workflow tool that reads a key would violate it. */
export function nodeRunningTools<In, Out>(name: string, run: (input: In, ctx: Context) => Promise<Out>): Node<In, Out> {
  return annotate(node(name, run), { runsTools: true });
}

/** Runs a reply's calls. Their results come in call order, and a failed call is an error result. */
export function nodeExecuteTools(
  name = 'nodeExecuteTools',
  options: ExecuteToolsOptions = {},
): Node<readonly ToolCall[], readonly ToolResult[]> {
  return nodeRunningTools(name, (calls: readonly ToolCall[], ctx) => ctx.executeTools(calls, options));
}

function nodeCallTool(
  name: string,
  tool: Tool<unknown, unknown>,
  options: ToolCallOptions & { appendPrompt?: boolean },
): Node<unknown, Result<unknown>> {
  const call = node(
    name,
    async (args: unknown, ctx) => {
      const result = await ctx.callTool(tool, args, options);
      if (options.appendPrompt ?? true) {
        ctx.llm.appendPrompt(
          user(`Called ${tool.name} with ${toJsonText(args)}`),
          user(`Result of ${tool.name}: ${resultText(result)}`),
        );
      }
      return result;
    },
    {},
  );
  return annotate(call, { tools: [tool] });
}

/** Runs one call of a reply, as `onToolCall` passes it on. */
export function nodeExecuteSingleTool(name?: string): Node<ToolCall, ToolResult>;
/** Calls one tool with its input. Unless `appendPrompt` is false, the model is told of call and result. */
export function nodeExecuteSingleTool<Args, Out>(
  name: string,
  tool: Tool<Args, Out>,
  options?: ToolCallOptions & { appendPrompt?: boolean },
): Node<Args, Result<Out>>;
export function nodeExecuteSingleTool(
  name = 'nodeExecuteSingleTool',
  tool?: Tool<unknown, unknown>,
  options: ToolCallOptions & { appendPrompt?: boolean } = {},
): Node<never, unknown> {
  if (tool) return nodeCallTool(name, tool, options);
  return nodeRunningTools(name, async (call: ToolCall, ctx) => (await ctx.executeTools([call]))[0]);
}
