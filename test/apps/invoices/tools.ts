import { tool } from 'polder';
import { z } from 'zod';

export const transfer = tool({
  name: 'transfer',
  description: 'Pays a supplier.',
  input: z.object({ amount: z.number() }),
  effect: 'once',
  execute: ({ amount }) => `Paid ${amount}.`,
});
