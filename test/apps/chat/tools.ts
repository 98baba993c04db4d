import { tool } from 'polder';
import { z } from 'zod';

export const pay = tool({
  name: 'pay',
  description: 'Pays an amount.',
  input: z.object({ amount: z.number() }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  execute: ({ amount }) => `paid ${amount}`,
});

export const look = tool({
  name: 'look',
  description: 'Looks something up.',
  input: z.object({ what: z.string() }),
  effect: 'read',
  execute: ({ what }) => `found ${what}`,
});
