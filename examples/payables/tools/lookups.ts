import { tool } from 'polder';
import { z } from 'zod';
import { booksOf } from '../dependencies.js';
import { Cents, Order, Policy, Supplier } from '../schemas.js';

export const findOrder = tool({
  name: 'find_order',
  description: 'Look up a purchase order, with the amount that is not yet invoiced.',
  input: z.object({ number: z.string() }),
  output: Order.nullable(),
  effect: 'read',
  execute: ({ number }, ctx) => booksOf(ctx).order(number) ?? null,
});

export const findSupplier = tool({
  name: 'find_supplier',
  description: "Look up a supplier's name and account.",
  input: z.object({ id: z.string() }),
  output: Supplier,
  effect: 'read',
  execute: ({ id }, ctx) => booksOf(ctx).supplier(id),
});

export const findPolicy = tool({
  name: 'find_policy',
  description: "Look up the company's rules for approvals.",
  input: z.object({}),
  output: Policy,
  effect: 'read',
  execute: (_, ctx) => booksOf(ctx).policy(),
});

export const uninvoicedDeliveries = tool({
  name: 'uninvoiced_deliveries',
  description: 'Sum the goods of an order that have come, and are not yet invoiced.',
  input: z.object({ orderNumber: z.string() }),
  output: Cents,
  effect: 'read',
  execute: ({ orderNumber }, ctx) => booksOf(ctx).uninvoicedDeliveries(orderNumber),
});

export const isRecorded = tool({
  name: 'is_recorded',
  description: 'Tell whether an invoice is in the books, reserved or paid.',
  input: z.object({ supplierId: z.string(), invoiceNumber: z.string() }),
  effect: 'read',
  execute: ({ supplierId, invoiceNumber }, ctx) => booksOf(ctx).reservationOf(supplierId, invoiceNumber) !== undefined,
});

export const isBlocked = tool({
  name: 'is_blocked',
  description: 'Tell whether payments to a supplier are blocked.',
  input: z.object({ supplierId: z.string() }),
  effect: 'read',
  execute: ({ supplierId }, ctx) => booksOf(ctx).isBlocked(supplierId),
});
