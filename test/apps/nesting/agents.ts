import { agent, node, unwrap } from 'polder';
import { z } from 'zod';
import { dig, pay } from './tools.js';

export const bystander = agent({
  name: 'bystander',
  input: z.string(),
  tools: [pay],
  strategy: node('pay', async (ledger: string, ctx) => {
    const paid = unwrap(await ctx.callTool(pay, { ledger }));
    unwrap(await ctx.askHuman({ question: 'Done?' }));
    return paid;
  }),
});

export const echo = agent({ name: 'echo', input: z.json(), strategy: node('echo', (input: unknown) => input) });

export const digger = agent({
  name: 'digger',
  input: z.number(),
  tools: [dig],
  strategy: node('dig', async (depth: number, ctx) => unwrap(await ctx.callTool(dig, { depth }))),
});

export const asker = agent({
  name: 'asker',
  input: z.null(),
  strategy: node('ask', async (_: null, ctx) => unwrap(await ctx.askHuman({ question: 'What?', answer: z.json() }))),
});
