// The checks run side by side. A fault ends the matter, and a doubt goes to an approver.
import { node, parallel, unwrap, type Context, type Result } from 'polder';
import { money } from '../money.js';
import { findSupplier, isBlocked, isRecorded, uninvoicedDeliveries } from '../tools/lookups.js';
import type { Matched } from './match.js';
import { accept, refuse } from './verdict.js';

export interface Checked extends Matched {
  doubts: string[];
}

interface Finding {
  fault?: string;
  doubt?: string;
}

function check(name: string, find: (matched: Matched, ctx: Context) => Promise<Finding> | Finding) {
  return node(name, async (matched: Matched, ctx) => ({ matched, ...(await find(matched, ctx)) }));
}

const plain = (text: string) => text.replace(/\s/g, '').toUpperCase();

const amounts = check('amounts', ({ invoice, order }) => {
  if (invoice.totalCents > order.openCents)
    return { fault: `Only ${money(order.openCents, order.currency)} of order ${order.number} is open.` };
  const sum = invoice.lines.reduce((cents, line) => cents + line.cents, 0);
  return sum === invoice.totalCents ? {} : { doubt: `The lines add up to ${money(sum, invoice.currency)}.` };
});

const duplicate = check('duplicate', async ({ invoice, order }, ctx) => {
  const known = unwrap(await ctx.callTool(isRecorded, { supplierId: order.supplierId, invoiceNumber: invoice.number }));
  return known ? { fault: `Invoice ${invoice.number} is in the books already.` } : {};
});

const payee = check('payee', async ({ invoice, order }, ctx) => {
  const { name, iban } = unwrap(await ctx.callTool(findSupplier, { id: order.supplierId }));
  if (plain(invoice.iban) !== iban) return { fault: `${invoice.iban} is not the account of ${name}.` };
  return plain(invoice.supplier) === plain(name) ? {} : { doubt: `The order went to ${name}.` };
});

const delivery = check('delivery', async ({ invoice, order }, ctx) => {
  const cents = unwrap(await ctx.callTool(uninvoicedDeliveries, { orderNumber: order.number }));
  return cents >= invoice.totalCents ? {} : { doubt: `Goods for only ${money(cents, order.currency)} have come.` };
});

/** Not yet in use: docs/payables.md adds it while runs are open. */
export const blocklist = check('blocklist', async ({ order }, ctx) => {
  const blocked = unwrap(await ctx.callTool(isBlocked, { supplierId: order.supplierId }));
  return blocked ? { fault: 'Payments to this supplier are blocked.' } : {};
});

export const checks = parallel('checks', [duplicate, amounts, payee, delivery])
  .collect()
  .transform((findings): Result<Checked> => {
    const faults = findings.flatMap(({ fault }) => fault ?? []);
    const doubts = findings.flatMap(({ doubt }) => doubt ?? []);
    return faults.length > 0 ? refuse(faults.join(' ')) : accept({ ...findings[0]!.matched, doubts });
  });
