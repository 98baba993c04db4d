import { tool } from 'polder';
import { z } from 'zod';

export const refund = tool({
  name: 'refund',
  description: 'Pays money back.',
  input: z.object({ amount: z.number() }),
  output: z.object({ reference: z.string() }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  assignee: 'finance',
  execute({ amount }) {
    if (amount === 13) throw new Error('504 Gateway Timeout');
    return { reference: `R-${amount}` };
  },
});
