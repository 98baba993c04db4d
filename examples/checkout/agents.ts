// The app of docs/ledger.md. It calls no model.
import { agent, node, saga, strategy, unwrap } from 'polder';
import { z } from 'zod';
import { charge, findCourier, giveVoucher, reserve } from './tools.js';

const Order = z.object({ item: z.string(), amount: z.number().positive(), card: z.string(), city: z.string() });
type Order = z.infer<typeof Order>;

// #region saga
const buy = saga(
  node('buy', async ({ item, amount, card, city }: Order, ctx) => {
    unwrap(await ctx.callTool(reserve, { item }));
    unwrap(await ctx.callTool(charge, { card, amount }));
    const courier = unwrap(await ctx.callTool(findCourier, { city }));
    return `${courier} will bring the ${item}.`;
  }),
);
// #endregion

export const checkout = agent({
  name: 'checkout',
  input: Order,
  strategy: strategy<Order, string>('checkout', ({ nodeStart, nodeFinish, edge, chain }) => {
    const tryToBuy = buy.attempt();
    chain(nodeStart, tryToBuy);
    edge(tryToBuy).onSuccessful().forwardTo(nodeFinish);
    edge(tryToBuy)
      .onFailure()
      .transformed(({ code }) => `The order is off: ${code}.`)
      .forwardTo(nodeFinish);
  }),
});

// #region answered-by
const apologise = node('apologise', async (amount: number, ctx) => {
  const voucher = await ctx.callTool(giveVoucher, { amount });
  if (voucher.ok) return `Your voucher is ${voucher.value.code}.`;
  return `No voucher. Ask ${ctx.answeredBy(voucher) ?? 'us'} why.`;
});
// #endregion

export const apology = agent({ name: 'apology', input: z.number(), strategy: apologise });
