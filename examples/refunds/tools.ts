import { AgentError, tool } from 'polder';
import { z } from 'zod';

const orders = new Map([
  ['A-1', { total: 40, delivered: false }],
  ['A-2', { total: 900, delivered: false }],
  ['A-3', { total: 25, delivered: true }],
]);

// #region find-order
export const findOrder = tool({
  name: 'find_order',
  description: 'Look up an order by its id.',
  input: z.object({ id: z.string() }),
  output: z.object({ id: z.string(), total: z.number(), delivered: z.boolean() }),
  effect: 'read',
  execute({ id }) {
    const order = orders.get(id);
    if (!order) throw new AgentError('app.NoSuchOrder', `There is no order ${id}.`);
    return { id, ...order };
  },
});
// #endregion

// #region refund
export const refund = tool({
  name: 'refund',
  description: 'Pay money back to the customer.',
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  // This example pays nobody. A real tool hands the key to its payment provider.
  execute: ({ amount }, { idempotencyKey }) => ({ refunded: amount, reference: idempotencyKey }),
});
// #endregion
