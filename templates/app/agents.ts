// Workflow side: Temporal replays this code, so files and the network belong in tools.ts.
import { agent, nodeExecuteTools, nodeLLMRequest, nodeLLMSendToolResults, strategy } from 'polder';
import { z } from 'zod';
import { findOrder } from './tools.js';

export const support = agent({
  name: 'support',
  input: z.string().min(1),
  // Offline and canned. A real model is named like 'deepseek/deepseek-flash', and needs its key.
  model: 'demo/support',
  systemPrompt: 'You answer questions about orders. Look an order up before you speak of it.',
  tools: [findOrder],
  strategy: strategy<string, string>('support', ({ nodeStart, nodeFinish, edge, chain }) => {
    const ask = nodeLLMRequest('ask');
    const act = nodeExecuteTools('act');
    const report = nodeLLMSendToolResults('report');

    chain(nodeStart, ask);
    chain(act, report);
    for (const reply of [ask, report]) {
      edge(reply).onToolCalls().forwardTo(act);
      edge(reply).onTextMessage().forwardTo(nodeFinish);
    }
  }),
});
