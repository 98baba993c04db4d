// The app of docs/changing-graphs.md after its deploy.
import { agent, createStorageKey, node, strategy, unwrap, user } from 'polder';
import { z } from 'zod';
import { transfer } from './tools.js';

// #region key
const total = createStorageKey('total', z.object({ cents: z.number() }), {
  migrate: (euros: number) => ({ cents: euros * 100 }),
});
// #endregion

const screen = node('screen', async (amount: number, { llm }) => {
  llm.appendPrompt(user(`Is a payment of ${amount} unusual?`));
  await llm.requestLLM();
  return amount;
});
const pay = node(
  'pay',
  async (amount: number, ctx) => {
    ctx.storage.set(total, { cents: amount * 100 });
    return unwrap(await ctx.callTool(transfer, { amount }));
  },
  { writes: [total] },
);
const book = node('book', (_: string, { storage }) => `Booked ${storage.getValue(total).cents / 100}.`, {
  reads: [total],
});

// #region renamed
const signOff = node('signOff', async (_: string, ctx) => {
  return unwrap(await ctx.askHuman({ question: 'Book it?' }));
}).renamedFrom('review');
// #endregion

export const invoice = agent({
  name: 'invoice',
  input: z.number(),
  model: 'demo/invoices',
  strategy: strategy<number, string>('invoice', ({ nodeStart, nodeFinish, chain }) => {
    chain(nodeStart, screen, pay, signOff, book, nodeFinish);
  }),
});
