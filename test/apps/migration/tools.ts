import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, tool } from 'polder';
import { z } from 'zod';
import { edition } from './edition.js';

// An order is the path of a file, in which the tools and the model note what they do.
const input = z.object({ order: z.string(), amount: z.number() });
const note = (order: string, what: string) => appendFileSync(order, `${JSON.stringify(what)}\n`);

export const pay = tool({
  name: 'pay',
  description: 'Pays.',
  input,
  effect: 'once',
  output: edition === 'first' ? z.object({ ref: z.string() }) : (z.object({ reference: z.string() }) as never),
  migrateResult: (old) => ({ reference: old.ref }) as never,
  async execute({ order, amount }) {
    note(order, `pay ${amount}`);
    while (existsSync(`${order}.slow`)) await delay(50);
    return (edition === 'first' ? { ref: `P${amount}` } : { reference: `P${amount}` }) as never;
  },
  undo: ({ args, result }) => note(args.order, `undo ${JSON.stringify(result)}`),
});

export const refund = tool({
  name: 'refund',
  description: 'Refunds.',
  input,
  effect: 'once',
  needsApproval: true,
  execute: ({ order, amount }) => (note(order, `refund ${amount}`), 'refunded'),
});

export const book = tool({
  name: 'book',
  description: 'Books.',
  input,
  effect: 'idempotent',
  execute({ order, amount }) {
    if (existsSync(`${order}.down`)) throw new AgentError('ToolFailed', 'The books are closed.');
    note(order, `book ${amount}`);
  },
});

export const lookUp = tool({
  name: 'lookUp',
  description: 'Looks an order up.',
  input: z.object({ order: z.string() }),
  effect: 'read',
  async execute({ order }) {
    if (existsSync(`${order}.slow`)) note(order, 'looking');
    while (existsSync(`${order}.slow`)) await delay(50);
    note(order, 'lookUp');
    return 'gold';
  },
});

export const balance = tool({
  name: 'balance',
  description: 'Gives what is owed.',
  input: z.object({ order: z.string() }),
  effect: 'read',
  execute: ({ order }): number => (existsSync(`${order}.down`) ? 6 : 5),
});
