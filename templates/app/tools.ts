// Worker side: a tool file may import anything. Each call runs as a Temporal activity.
import { tool } from 'polder';
import { z } from 'zod';

const ORDERS = new Map([
  ['A-1001', 'shipped'],
  ['A-1002', 'being packed'],
]);

export const findOrder = tool({
  name: 'find_order',
  description: 'Look up the status of an order by its id.',
  input: z.object({ id: z.string() }),
  effect: 'read',
  execute({ id }) {
    const status = ORDERS.get(id);
    if (!status) throw new Error(`There is no order ${id}.`);
    return { id, status };
  },
});
