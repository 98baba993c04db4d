// Tool loops that the model ends by calling a tool.
import { toolResults } from '../../graph/kit.js';
import type { AnyTool, Context, GraphBuilder, Node, Target, ToolCall, ToolResult } from '../../graph/kit.js';
import { nodeRunningTools } from '../nodes/tool-nodes.js';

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
    if (!finishes(call)) {
      const next = ordinary.shift();
      if (next) results.push(next);
    } else if (accepted) {
      const message = `An earlier call of "${call.name}" was accepted, so this one was not run.`;
      results.push({
        callId: call.id,
        name: call.name,
        result: { ok: false, error: { code: 'InvalidToolCall', message } },
      });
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
