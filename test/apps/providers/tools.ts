import { tool } from 'polder';
import { z } from 'zod';

export const pay = tool({
  name: 'pay',
  description: 'Pays an amount.',
  input: z.object({ amount: z.number(), memo: z.string().optional() }),
  effect: 'once',
  execute: ({ amount }) => `paid ${amount}`,
});
