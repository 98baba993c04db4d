// The app of docs/runs.md and docs/outside-events.md.
import { agent, node, topic, unwrap } from 'polder';
import { z } from 'zod';
import { Caller } from './caller.js';
import { transfer } from './tools.js';

const Invoice = z.object({ invoice: z.string(), amount: z.number() });

// #region wait
export const settled = topic('settled', z.object({ bookedOn: z.iso.date() }));

const pay = node('pay', async (order: z.infer<typeof Invoice>, ctx) => {
  unwrap(await ctx.callTool(transfer, order));
  const word = await ctx.waitFor(settled, { key: order.invoice, timeout: '3 days' });
  const { user } = ctx.callerAs(Caller);
  return word.ok ? `Booked on ${word.value.bookedOn}, ${user}.` : `No word from the bank, ${user}.`;
});
// #endregion

// #region agent
export const payInvoice = agent({ name: 'payInvoice', input: Invoice, caller: Caller, strategy: pay });
// #endregion
