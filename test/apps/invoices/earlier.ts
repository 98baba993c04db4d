// The app of docs/changing-graphs.md before its deploy. A test copies this over agents.ts.
import { agent, createStorageKey, node, strategy, unwrap } from 'polder';
import { z } from 'zod';
import { transfer } from './tools.js';

const total = createStorageKey('total', z.number());

const pay = node(
  'pay',
  async (amount: number, ctx) => {
    ctx.storage.set(total, amount);
    return unwrap(await ctx.callTool(transfer, { amount }));
  },
  { writes: [total] },
);
const review = node('review', async (_: string, ctx) => unwrap(await ctx.askHuman({ question: 'Book it?' })));
const book = node('book', (_: string, { storage }) => `Booked ${storage.getValue(total)}.`, { reads: [total] });

export const invoice = agent({
  name: 'invoice',
  input: z.number(),
  strategy: strategy<number, string>('invoice', ({ nodeStart, nodeFinish, chain }) => {
    chain(nodeStart, pay, review, book, nodeFinish);
  }),
});
