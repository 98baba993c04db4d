import { AgentError, tool } from 'polder';
import { z } from 'zod';

const totals = new Map([
  ['A-1', 40],
  ['A-2', 900],
]);

export const orderTotal = tool({
  name: 'order_total',
  description: 'What the customer paid for an order.',
  input: z.object({ orderId: z.string() }),
  effect: 'read',
  execute({ orderId }) {
    const amount = totals.get(orderId);
    if (amount === undefined) throw new AgentError('app.NoSuchOrder', `There is no order ${orderId}.`);
    return { orderId, amount };
  },
});

// #region gated
export const refundOrder = tool({
  name: 'refund_order',
  description: 'Pay money back to the customer.',
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  approvalTimeout: '3 days',
  // This example pays nobody.
  execute: ({ amount }) => ({ refunded: amount }),
});
// #endregion
