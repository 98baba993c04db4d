// This app has a bug, for docs/operating.md: a currency in small letters fails the run after the money has gone.
import { agent, node, nodeLLMRequest, parallel, strategy, subgraph, unwrap } from 'polder';
import { z } from 'zod';
import { fetchRates, transfer } from './tools.js';

const Invoice = z.object({ supplier: z.string(), amount: z.number().positive(), currency: z.string() });
type Invoice = z.infer<typeof Invoice>;

const settle = subgraph<Invoice, string>('settle', {}, ({ nodeStart, nodeFinish, edge, chain }) => {
  const pay = node('pay', async (invoice: Invoice, ctx) => {
    const { reference } = unwrap(await ctx.callTool(transfer, invoice));
    return `Tell ${invoice.supplier} that we have paid, under the reference ${reference}.`;
  });
  const notify = nodeLLMRequest('notify');
  chain(nodeStart, pay, notify);
  edge(notify).onTextMessage().forwardTo(nodeFinish);
});

// #region book
const book = node('book', async ({ amount, currency }: Invoice, ctx) => {
  const rates = unwrap(await ctx.callTool(fetchRates, {}));
  return `Booked ${amount * rates[currency]!.toEuro} EUR.`;
});
// #endregion

export const payout = agent({
  name: 'payout',
  input: Invoice,
  model: 'demo/payouts',
  systemPrompt: 'You write for the accounts department. Be brief.',
  strategy: strategy<Invoice, string>('payout', ({ nodeStart, nodeFinish, edge }) => {
    const hold = node('hold', ({ supplier }: Invoice) => `The invoice of ${supplier} is held for review.`);
    const both = parallel('both', [settle, book]).collect();
    edge(nodeStart)
      .onCondition(({ amount }) => amount > 10_000)
      .label('over 10,000')
      .forwardTo(hold);
    edge(nodeStart).forwardTo(both);
    edge(hold).forwardTo(nodeFinish);
    edge(both)
      .transformed((lines) => lines.join('\n'))
      .forwardTo(nodeFinish);
  }),
});
