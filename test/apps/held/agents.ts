import { agent, node, nodeExecuteSingleTool, singleRunStrategy, unwrap } from 'polder';
import { z } from 'zod';
import { grind, holders, pay } from './tools.js';

const Holds = z.object({
  ledger: z.string(),
  seconds: z.array(z.number()),
  where: z.enum(['remote', 'local']),
  asks: z.boolean().optional(),
});

/** All its calls are dispatched together, so the payment reaches the worker while the first holds the thread. */
export const holds = agent({
  name: 'holds',
  input: Holds,
  model: 'openai-chat/test',
  strategy: node('holds', async ({ ledger, seconds, where, asks }: z.infer<typeof Holds>, ctx) => {
    const held = seconds.map((each) => ctx.callTool(holders[where], { ledger, seconds: each }));
    const paid = ctx.callTool(pay, { ledger, label: 'sibling' });
    const asked = asks ? [ctx.run(singleRunStrategy(), 'Well?')] : [];
    const results = (await Promise.all([...held, paid])).map((result) => unwrap<unknown>(result));
    return [...results, ...(await Promise.all(asked))];
  }),
});

export const pays = agent({
  name: 'pays',
  input: z.object({ ledger: z.string(), label: z.string() }),
  strategy: nodeExecuteSingleTool('pay', pay).transform(unwrap),
});

export const asks = agent({
  name: 'asks',
  input: z.string(),
  model: 'openai-chat/test',
  strategy: singleRunStrategy(),
});

export const grinds = agent({
  name: 'grinds',
  input: z.object({}),
  strategy: nodeExecuteSingleTool('grind', grind).transform(unwrap),
});
