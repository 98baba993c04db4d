import type { Result } from '../core/failure.js';
import { toJsonText } from '../core/text.js';
import type { ExecuteToolsOptions, ToolCallOptions } from '../graph/context.js';
import { node, withFacts, type Node } from '../graph/node.js';
import { isTool, type Tool } from '../graph/tool.js';
import { user, type ToolCall, type ToolResult } from '../prompt/messages.js';
import { resultText } from '../prompt/pair-calls.js';
import { nodeRunningTools } from './running-tools.js';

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
  // A workflow tool has the context, and may touch any key.
  const contract = isTool(tool) && tool.kind === 'activity' ? {} : undefined;
  const call = node(
    name,
    async (args: unknown, ctx) => {
      const result = await ctx.callTool(tool, args, options);
      if (options.appendPrompt ?? true) {
        ctx.llm.appendPrompt(
          user(`Called ${tool.name} with ${toJsonText(args)}`),
          user(`Result of ${tool.name}: ${resultText({ result })}`),
        );
      }
      return result;
    },
    contract,
  );
  return withFacts(call, { tools: [tool] });
}

/** Runs one call of a reply, as `onToolCall` passes it on. */
export function nodeExecuteSingleTool(name?: string): Node<ToolCall, ToolResult>;
/** Calls one tool with its input. Unless `appendPrompt` is false, the model is told of call and outcome. */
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
