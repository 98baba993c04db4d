import {
  node,
  subgraph,
  user,
  workflowTool,
  type AssistantMessage,
  type LLMSession,
  type Node,
} from '../../graph/kit.js';
import { afterResults, afterText } from '../asking.js';
import { onAnswer, requestAnswer, requestWithRoom } from '../recovery/request-answer.js';
import { objectOf } from '../shapes.js';
import { wireExecuteUntilFinished } from './finishing-call.js';
import type { ToolLoopOptions } from './single-run.js';

const exitTool = workflowTool({
  name: '__exit__',
  description: 'Ends the chat. Call it when the user is done, or nothing is left to do.',
  input: objectOf({}),
  execute: () => 'Chat finished',
});

/** Any text gets a nudge, so none is mended. */
function requestFirstCall(llm: LLMSession): Promise<AssistantMessage> {
  return requestWithRoom(llm, () => llm.requestLLM());
}

const nudge = node(
  'nudge',
  (_said: string, { llm }) => {
    const names = llm.tools.map(({ name }) => name).join(', ');
    llm.appendPrompt(user(`Do not answer in plain text yet. Call one of the tools: ${names}.`));
    return requestFirstCall(llm);
  },
  {},
);

/**
 * A tool loop that insists on a call before it takes text for an answer. The model may also end it
 * by calling `__exit__`, and the output is then "Chat finished".
 */
export function chatAgentStrategy({ name = 'chat', parallelTools }: ToolLoopOptions = {}): Node<string, string> {
  return subgraph<string, string>(name, { extraTools: [exitTool] }, (graph) => {
    const { nodeStart, nodeFinish, edge, chain } = graph;
    const request = afterText('request', requestFirstCall);
    const sendResults = afterResults('sendResults', requestAnswer);

    chain(nodeStart, request);
    const execute = wireExecuteUntilFinished(graph, sendResults, {
      tool: exitTool,
      output: (phrase: string) => phrase,
      parallelTools,
    });
    for (const reply of [request, nudge, sendResults]) {
      edge(reply).onToolCalls().forwardTo(execute);
      onAnswer(edge(reply)).forwardTo(reply === sendResults ? nodeFinish : nudge);
    }
  });
}
