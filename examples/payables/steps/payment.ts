// Reserve, pay, hear from the bank, and book. If any of that fails, the saga undoes the rest, newest first.
import { AgentError, node, saga, strategy, unwrap } from 'polder';
import { paymentClosed, type Outcome, type Payable, type Payment } from '../schemas.js';
import { bookInvoice, reserveInvoice } from '../tools/bookkeeping.js';
import { findPayment, paySupplier } from '../tools/payments.js';

interface Paying {
  payable: Payable;
  payment: Payment;
}

const reserve = node('reserve', async (payable: Payable, ctx) => {
  unwrap(await ctx.callTool(reserveInvoice, payable));
  return payable;
});

const pay = node('pay', async (payable: Payable, ctx): Promise<Paying> => {
  return { payable, payment: unwrap(await ctx.callTool(paySupplier, payable)) };
});

const awaitBank = node('awaitBank', async ({ payable, payment }: Paying, ctx): Promise<Paying> => {
  const webhook = await ctx.waitFor(paymentClosed, { key: payment.reference, timeout: '3 days' });
  if (webhook.ok) return { payable, payment: webhook.value };
  // Silence does not mean that the payment failed. The webhook may be lost, so ask.
  const asked = await ctx.callTool(findPayment, { reference: payment.reference });
  return { payable, payment: (asked.ok && asked.value) || payment };
});

const book = node('book', async ({ payable, payment }: Paying, ctx): Promise<Outcome> => {
  if (payment.status !== 'settled')
    throw new AgentError('app.NotSettled', `Payment ${payment.id} was ${payment.status}.`);
  const { supplierId, invoiceNumber } = payable;
  unwrap(await ctx.callTool(bookInvoice, { supplierId, invoiceNumber, paymentId: payment.id }));
  return { status: 'paid', detail: `Invoice ${invoiceNumber} is booked, with payment ${payment.id}.` };
});

export const payment = saga(
  strategy<Payable, Outcome>('payment', ({ nodeStart, nodeFinish, edge, chain }) => {
    chain(nodeStart, reserve, pay, awaitBank);
    // The agent's maxIterations bounds this loop, and the saga then recalls the payment.
    edge(awaitBank)
      .onCondition(({ payment }) => payment.status === 'pending')
      .label('still pending')
      .forwardTo(awaitBank);
    chain(awaitBank, book, nodeFinish);
  }),
);
