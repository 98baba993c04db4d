import { agent, AgentError, node, parallel, saga, singleRunStrategy, strategy, subAgent, unwrap } from 'polder';
import { z } from 'zod';
import { charge, confirm, hold, lookUp, notify, pay, reserve } from './tools.js';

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

export const cashier = agent({
  name: 'cashier',
  input: z.string(),
  model: 'openai-chat/chaos',
  tools: [lookUp, charge],
  strategy: singleRunStrategy().transform((answer) => {
    if (answer !== 'Charged.') throw new AgentError('app.NotCharged', answer);
  }),
});

const Booking = z.object({ order: z.number(), fails: z.boolean() });
type Booking = z.infer<typeof Booking>;

/** A saga that holds a room, has a sub-agent's model charge for it, and may then fail. */
export const booking = agent({
  name: 'booking',
  input: Booking,
  strategy: saga(
    strategy<Booking, void>('booking', ({ nodeStart, nodeFinish, chain }) => {
      const holding = node('hold', async ({ order }: Booking, ctx) => {
        unwrap(await ctx.callTool(hold, { order, item: 'room' }));
        return JSON.stringify({ order });
      });
      const confirming = node('confirm', async (_: void, ctx) => {
        const { order, fails } = ctx.agentInput as Booking;
        if (fails) unwrap(await ctx.callTool(confirm, { order }));
      });
      chain(nodeStart, holding, subAgent(cashier), confirming, nodeFinish);
    }),
  ),
});
