import { tool } from 'polder';
import { z } from 'zod';

export const findOrder = tool({
  name: 'find_order',
  description: 'Finds an order.',
  input: z.object({ id: z.string() }),
  effect: 'read',
  execute: ({ id }) => ({ id, status: 'shipped' }),
});
