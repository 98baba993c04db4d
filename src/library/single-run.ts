import { strategy } from '../graph/graph.js';
import type { Node } from '../graph/node.js';
import { nodeLLMRequest, nodeLLMSendToolResults } from './request-nodes.js';
import { nodeExecuteTools } from './tool-nodes.js';

/** The plain tool loop: asks the model, runs its calls, and ends with its first reply that has none. */
export function singleRunStrategy(options: { name?: string; parallelTools?: boolean } = {}): Node<string, string> {
  return strategy(options.name ?? 'singleRun', ({ nodeStart, nodeFinish, edge, chain }) => {
    const request = nodeLLMRequest('request');
    const execute = nodeExecuteTools('execute', { parallel: options.parallelTools });
    const sendResults = nodeLLMSendToolResults('sendResults');

    chain(nodeStart, request);
    chain(execute, sendResults);
    for (const reply of [request, sendResults]) {
      edge(reply).onToolCalls().forwardTo(execute);
      edge(reply).onTextMessage().forwardTo(nodeFinish);
    }
  });
}
