// Frozen, like agents.ts.
import { tool } from 'polder';
import { z } from 'zod';
import { isRaised, untilRaised, writeLedger } from './outside.js';

const Order = z.object({ order: z.string() });
const Payment = Order.extend({ amount: z.number().positive() });

function makePayment({ order, amount }: z.infer<typeof Payment>) {
  writeLedger(order, `pay ${amount}`);
  return `paid ${amount}`;
}

export const pay = tool({
  name: 'pay',
  description: 'Pays. More than 100 needs approval.',
  input: Payment,
  effect: 'once',
  needsApproval: ({ amount }) => amount > 100,
  execute: makePayment,
});

export const payAtOnce = tool({
  name: 'pay_at_once',
  description: 'Pays, if it is approved sooner than anyone can.',
  input: Payment,
  effect: 'once',
  needsApproval: true,
  approvalTimeout: 1,
  execute: makePayment,
});

export const reserve = tool({
  name: 'reserve',
  description: 'Reserves the goods.',
  input: Order,
  effect: 'idempotent',
  execute({ order }) {
    writeLedger(order, 'reserve');
    return 'reserved';
  },
});

export const checkStock = tool({
  name: 'check_stock',
  description: 'Waits for the flag "go", and then fails unless the warehouse is repaired.',
  input: Order,
  effect: 'read',
  async execute({ order }, { signal }) {
    await untilRaised(order, 'go', signal);
    if (!isRaised(order, 'repaired')) throw new Error('The warehouse is down.');
    return 'in stock';
  },
});

export const mayGo = tool({
  name: 'may_go',
  description: 'Tells whether the flag "go" is raised.',
  input: Order,
  effect: 'read',
  local: true,
  execute: ({ order }) => isRaised(order, 'go'),
});

export const quote = tool({
  name: 'quote',
  description: 'Gives a price, at the third attempt.',
  input: Order,
  effect: 'read',
  local: true,
  retries: 2,
  execute({ order }, { attempt }) {
    if (attempt < 3) throw new Error('The price list is busy.');
    writeLedger(order, `quote at attempt ${attempt}`);
    return 30;
  },
});
