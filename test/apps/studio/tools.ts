import { tool } from 'polder';
import { z } from 'zod';

export const findOrder = tool({
  name: 'find_order',
  description: 'Look up an order by its id.',
  input: z.object({ id: z.string() }),
  effect: 'read',
  execute: ({ id }) => ({ id, total: id === 'A-1' ? 40 : 900, delivered: id === 'A-3' }),
});

export const refund = tool({
  name: 'refund',
  description: 'Pay money back to the customer.',
  input: z.object({
    orderId: z.string(),
    amount: z.number().positive(),
    currency: z.enum(['EUR', 'CHF']),
    note: z.string().optional().describe('The customer sees this on their statement.'),
  }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  approvalTimeout: '2 days',
  assignee: 'finance',
  execute: ({ amount }) => ({ refunded: amount }),
});

export const transfer = tool({
  name: 'transfer',
  description: 'Pay a supplier.',
  input: z.object({ supplier: z.string(), amount: z.number() }),
  output: z.object({ reference: z.string() }),
  effect: 'once',
  execute: () => ({ reference: 'TX-20418' }),
  undo() {
    throw new Error('504 Gateway Timeout');
  },
});

export const fetchRate = tool({
  name: 'fetch_rate',
  description: "Today's exchange rate to the euro.",
  input: z.object({}),
  effect: 'read',
  retries: 0,
  execute: () => 1.07,
});

/** Its description is given to a person, as an MCP server's would be. */
export const post = tool({
  name: 'post',
  description: '<img src="/loaded.png"><b>description</b>',
  input: z.record(z.string(), z.string()),
  effect: 'once',
  needsApproval: true,
  execute: (args) => args,
});
