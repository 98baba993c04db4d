import { agent, node, unwrap, user } from 'polder';
import { z } from 'zod';
import { findOrder } from './tools.js';

export const review = agent({
  name: 'review',
  description: 'Says whether an order looks sound.',
  input: z.object({ orderId: z.string() }),
  model: 'demo/reviewer',
  strategy: node('review', async ({ orderId }: { orderId: string }, ctx) => {
    const order = unwrap(await ctx.callTool(findOrder, { orderId }));
    ctx.llm.appendPrompt(user(`Does this order look sound? ${JSON.stringify(order)}`));
    const { text } = await ctx.llm.requestLLMWithoutTools();
    return { total: order?.total ?? 0, verdict: text };
  }),
});
