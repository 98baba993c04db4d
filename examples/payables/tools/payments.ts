import { tool } from 'polder';
import { z } from 'zod';
import { booksOf } from '../dependencies.js';
import { Payable, Payment } from '../schemas.js';

// #region pay
export const paySupplier = tool({
  name: 'pay_supplier',
  description: 'Order the bank to pay an invoice.',
  input: Payable,
  output: Payment,
  // This bank pays as often as it is asked, even under one reference.
  effect: 'once',
  timeout: '5 minutes',
  execute({ invoiceNumber, supplierId, cents }, ctx) {
    const books = booksOf(ctx);
    // The money goes to the account in the books, and never to one that a model has read.
    const accounts = { from: books.ownIban(), to: books.supplier(supplierId).iban };
    const transfer = { ...accounts, cents, text: invoiceNumber, reference: ctx.idempotencyKey };
    return ctx.dependencies.bank.pay(transfer, ctx.signal);
  },
  async verify(_, { dependencies, idempotencyKey, signal }) {
    const payment = await dependencies.bank.find(idempotencyKey, signal);
    return payment ? { happened: true, result: payment } : { happened: false };
  },
  undo: ({ result }, { dependencies, signal }) => dependencies.bank.recall(result.id, signal),
});
// #endregion

export const findPayment = tool({
  name: 'find_payment',
  description: 'Ask the bank what has become of a payment.',
  input: z.object({ reference: z.string() }),
  output: Payment.nullable(),
  effect: 'read',
  retries: 3,
  execute: async ({ reference }, { dependencies, signal }) => (await dependencies.bank.find(reference, signal)) ?? null,
});
