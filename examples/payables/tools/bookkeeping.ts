// The database can tell a repeated call from a new one, so these are `idempotent`, and are retried after a crash.
import { tool } from 'polder';
import { z } from 'zod';
import { booksOf } from '../dependencies.js';
import { Payable } from '../schemas.js';

export const reserveInvoice = tool({
  name: 'reserve_invoice',
  description: 'Enter an invoice against its order, so that no other run can pay it.',
  input: Payable,
  output: z.object({ reservation: z.string() }),
  effect: 'idempotent',
  retries: 3,
  execute(payable, ctx) {
    booksOf(ctx).reserve(payable, ctx.idempotencyKey);
    return { reservation: ctx.idempotencyKey };
  },
  undo: ({ result }, ctx) => booksOf(ctx).release(result.reservation),
});

export const bookInvoice = tool({
  name: 'book_invoice',
  description: 'Record that an invoice is paid.',
  input: z.object({ supplierId: z.string(), invoiceNumber: z.string(), paymentId: z.string() }),
  effect: 'idempotent',
  retries: 10,
  execute: ({ supplierId, invoiceNumber, paymentId }, ctx) => booksOf(ctx).book(supplierId, invoiceNumber, paymentId),
});
