import { agent, node, parallel, singleRunStrategy, strategy, unwrap } from 'polder';
import { z } from 'zod';
import { lookUp, notify, pay, reserve } from './tools.js';

const reserving = (item: string) =>
  node(item, async (order: number, ctx) => unwrap(await ctx.callTool(reserve, { order, item })));

/** Reserves in two branches, and has the model look up, pay and notify. Gives every result. */
export const order = agent({
  name: 'order',
  input: z.number(),
  model: 'openai-chat/chaos',
  tools: [lookUp, pay, notify],
  strategy: strategy<number, string>('order', ({ nodeStart, nodeFinish, chain }) => {
    const reserved = parallel('reserve', [reserving('flight'), reserving('hotel')])
      .collect()
      .transform((results, { agentInput }) => JSON.stringify({ order: agentInput, results }));
    chain(nodeStart, reserved, singleRunStrategy(), nodeFinish);
  }),
});
