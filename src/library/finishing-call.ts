// Tool loops that the model ends by calling a tool.
import { failed } from '../core/failure.js';
import type { Context } from '../graph/context.js';
import type { GraphBuilder } from '../graph/graph.js';
import type { Node, Target } from '../graph/node.js';
import type { AnyTool } from '../graph/tool.js';
import { toolResults, type ToolCall, type ToolResult } from '../prompt/messages.js';
import { nodeRunningTools } from './running-tools.js';

/** The tool that ends a loop, and what the loop then gives. */
export interface Finish<Out> {
  tool: AnyTool;
  output: (value: never, ctx: Context) => Out;
  parallelTools?: boolean;
}

type Round<Out> = { finished: true; output: Out } | { finished: false; results: readonly ToolResult[] };

/** Runs the ordinary calls, and then the finishing ones until one succeeds. Every call gets an answer. */
async function runRound<Out>(calls: readonly ToolCall[], ctx: Context, finish: Finish<Out>): Promise<Round<Out>> {
  const finishes = (call: ToolCall): boolean => call.name === finish.tool.name;
  const ordinary = await ctx.executeTools(
    calls.filter((call) => !finishes(call)),
    { parallel: finish.parallelTools },
  );
  const results: ToolResult[] = [];
  let accepted: { value: unknown } | undefined;
  for (const call of calls) {
    if (!finishes(call)) results.push(...ordinary.splice(0, 1));
    else if (accepted) {
      const result = failed(
        'InvalidToolCall',
        `An earlier call of "${call.name}" was accepted, so this one was not run.`,
      );
      results.push({ callId: call.id, name: call.name, result });
    } else {
      const [answer] = (await ctx.executeTools([call])) as [ToolResult];
      results.push(answer);
      if (answer.result.ok) accepted = answer.result;
    }
  }
  if (!accepted) return { finished: false, results };
  ctx.llm.appendPrompt(toolResults(results));
  return { finished: true, output: finish.output(accepted.value as never, ctx) };
}

/** The loop's `execute` node, wired to the graph's finish and to the node that sends results. */
export function wireExecuteUntilFinished<Out>(
  { edge, nodeFinish }: Pick<GraphBuilder<never, Out>, 'edge' | 'nodeFinish'>,
  sendResults: Target<readonly ToolResult[]>,
  finish: Finish<Out>,
): Node<readonly ToolCall[], unknown> {
  const execute = nodeRunningTools('execute', (calls: readonly ToolCall[], ctx) => runRound(calls, ctx, finish));
  edge(execute)
    .onCondition((round) => round.finished)
    .transformed((round) => round.output)
    .label(finish.tool.name)
    .forwardTo(nodeFinish);
  edge(execute)
    .onCondition((round) => !round.finished)
    .transformed((round) => round.results)
    .label('otherwise')
    .forwardTo(sendResults);
  return execute;
}
