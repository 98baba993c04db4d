import { tool } from 'polder';
import { z } from 'zod';
import type { Database } from './database.js';

// #region dependencies
declare module 'polder' {
  interface ToolDependencies {
    database: Database;
  }
}

export const findOrder = tool({
  name: 'find_order',
  description: 'Looks an order up.',
  input: z.object({ orderId: z.string() }),
  effect: 'read',
  execute: ({ orderId }, { dependencies }) => dependencies.database.findOrder(orderId),
});
// #endregion
