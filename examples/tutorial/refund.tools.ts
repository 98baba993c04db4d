import { appendFile } from 'node:fs/promises';
import { tool } from 'polder';
import { z } from 'zod';

export const payBack = tool({
  name: 'pay_back',
  description: 'Pay money back to the customer.',
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  async execute(refund) {
    await appendFile('refunds.jsonl', `${JSON.stringify(refund)}\n`);
    return `Refunded ${refund.amount} for ${refund.orderId}.`;
  },
});
