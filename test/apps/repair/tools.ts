import { tool } from 'polder';
import { z } from 'zod';
import type { Outside } from '../ledger/outside.js';

const input = z.object({ run: z.string(), amount: z.number() });

/** A test may have the bank answer nonsense after it has paid. */
export type Bank = Outside & { answer?: unknown };

export const pay = tool({
  name: 'pay',
  description: 'Pays.',
  input,
  output: z.object({ reference: z.string() }),
  effect: 'once',
  async execute(args, ctx) {
    const bank: Bank = ctx.dependencies.outsides.get(args.run)!;
    await bank.act('pay', args, ctx);
    return (bank.answer ?? { reference: 'paid' }) as { reference: string };
  },
});

export const look = tool({
  name: 'look',
  description: 'Reads.',
  input,
  output: z.object({ price: z.number() }),
  effect: 'read',
  async execute(args, ctx) {
    await ctx.dependencies.outsides.get(args.run)!.before.look?.(args, ctx);
    return { price: args.amount };
  },
});
