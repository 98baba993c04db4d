import { node, unwrap } from 'polder';
import type { Invoice, Order } from '../schemas.js';
import { findOrder } from '../tools/lookups.js';
import { accept, refuse } from './verdict.js';

export interface Matched {
  invoice: Invoice;
  order: Order;
}

export const match = node('match', async (invoice: Invoice, ctx) => {
  const order = unwrap(await ctx.callTool(findOrder, { number: invoice.orderNumber }));
  if (!order) return refuse(`There is no order ${invoice.orderNumber}.`);
  if (order.currency !== invoice.currency) return refuse(`Order ${order.number} is in ${order.currency}.`);
  return accept<Matched>({ invoice, order });
});
