import { createStorageKey, node, subgraph, toolResults, user } from '../../graph/kit.js';
import type { LLMSession, Node, ToolCall, ToolResult } from '../../graph/kit.js';
import { afterText } from '../asking.js';
import { nodeExecuteTools } from '../nodes/tool-nodes.js';
import { onAnswer, requestInLoop, requestWithRoom } from '../recovery/request-answer.js';
import { checkCount } from '../shapes.js';
import type { ToolLoopOptions } from './single-run.js';

/** Settings of `reActStrategy`. */
export interface ReActOptions extends ToolLoopOptions {
  /** The model thinks after the first round of calls, and then after every so many. The default is 1. */
  reasoningInterval?: number;
  /** What it is asked when it is to think. */
  reasoningPrompt?: string;
}

const rounds = createStorageKey<number>('reAct.rounds');

/** Gives the calls that the model made while it was to think, which is usually none. */
async function think(llm: LLMSession, reasoningPrompt: string): Promise<readonly ToolCall[]> {
  const followsCalls = llm.prompt.at(-1)?.role === 'tool';
  llm.appendPrompt(user(reasoningPrompt));
  const { toolCalls } = await requestWithRoom(llm, () => llm.requestLLMWithoutTools(), { followsCalls });
  // A prompt that ends in a reply is refused by some providers, and continued by others.
  if (toolCalls.length === 0) llm.appendPrompt(user('Now act: call a tool, or give the final answer.'));
  return toolCalls;
}

const hasCalls = (calls: readonly ToolCall[]): boolean => calls.length > 0;

/** A tool loop in which the model thinks, with no tools on offer, before it acts. */
export function reActStrategy(options: ReActOptions = {}): Node<string, string> {
  const {
    name = 're_act',
    reasoningInterval = 1,
    reasoningPrompt = 'Give your thoughts on the task, and plan the next steps.',
  } = options;
  checkCount(`The reasoningInterval of "${name}"`, reasoningInterval);

  return subgraph<string, string>(name, { locals: [rounds] }, ({ nodeStart, nodeFinish, edge, chain }) => {
    const firstThought = afterText('firstThought', (llm) => think(llm, reasoningPrompt));
    const act = node(
      'act',
      (_: unknown, { llm, storage }) => requestInLoop(llm, { followsCalls: storage.get(rounds) !== undefined }),
      {},
    );
    const execute = nodeExecuteTools('execute', { parallel: options.parallelTools });
    const reason = node(
      'reason',
      (results: readonly ToolResult[], { llm, storage }) => {
        const round = storage.get(rounds) ?? 0;
        storage.set(rounds, round + 1);
        llm.appendPrompt(toolResults(results));
        return round % reasoningInterval === 0 ? think(llm, reasoningPrompt) : [];
      },
      {},
    );

    chain(nodeStart, firstThought);
    edge(act).onToolCalls().forwardTo(execute);
    onAnswer(edge(act)).forwardTo(nodeFinish);
    chain(execute, reason);
    for (const thought of [firstThought, reason]) {
      edge(thought).onCondition(hasCalls).forwardTo(execute);
      edge(thought).forwardTo(act);
    }
  });
}
