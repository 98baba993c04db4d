import { tool } from 'polder';
import { z } from 'zod';

const ORDERS = new Map([['SO-1001', { amount: 48_000, customerSinceDays: 3, shipsToBillingCountry: false }]]);

export const findOrder = tool({
  name: 'find_order',
  description: 'Looks up an order by its id.',
  input: z.object({ id: z.string() }),
  effect: 'read',
  execute({ id }) {
    const order = ORDERS.get(id);
    if (!order) throw new Error(`There is no order ${id}.`);
    return order;
  },
});
