import { agent, conversationStrategy, node, strategy, tellUserTool } from 'polder';
import { z } from 'zod';
import { orderTotal, refundOrder } from './tools.js';

// #region conversation
export const desk = agent({
  name: 'desk',
  input: z.string(),
  model: 'demo/support-desk',
  systemPrompt: 'You help customers with their orders. Look an order up before you refund it.',
  tools: [orderTotal, refundOrder, tellUserTool()],
  strategy: conversationStrategy({ idleTimeout: '30 minutes' }),
});
// #endregion

// #region question
const rating = strategy<string, string>('rating', ({ nodeStart, nodeFinish, edge, chain }) => {
  const ask = node('ask', (name: string, ctx) =>
    ctx.askHuman({ question: `How did we do, ${name}?`, answer: z.int().min(1).max(5), timeout: '1 day' }),
  );
  chain(nodeStart, ask);
  edge(ask)
    .onSuccessful()
    .transformed((stars) => `Rated ${stars} of 5.`)
    .forwardTo(nodeFinish);
  edge(ask)
    .onFailure()
    .transformed(({ code }) => (code === 'TimedOut' ? 'No answer in time.' : 'Declined.'))
    .forwardTo(nodeFinish);
});
// #endregion

export const survey = agent({ name: 'survey', input: z.string(), strategy: rating });
