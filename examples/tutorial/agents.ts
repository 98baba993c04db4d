// What docs/tutorial.md adds to the app of `polder init`.
import { agent, strategy } from 'polder';
import { z } from 'zod';
// #region refund
import { nodeExecuteSingleTool } from 'polder';
import { payBack } from './refund.tools.js';

const Refund = z.object({ orderId: z.string(), amount: z.number().positive() });

export const refund = agent({
  name: 'refund',
  input: Refund,
  strategy: strategy<z.infer<typeof Refund>, string>('refund', ({ nodeStart, nodeFinish, edge, chain }) => {
    const pay = nodeExecuteSingleTool('pay', payBack);

    chain(nodeStart, pay);
    edge(pay).onSuccessful().forwardTo(nodeFinish);
    edge(pay)
      .onFailure()
      .transformed((failure) => `Not refunded: ${failure.message}`)
      .forwardTo(nodeFinish);
  }),
});
// #endregion
