import { appendFileSync, existsSync } from 'node:fs';
import { AgentError, tool } from 'polder';
import { z } from 'zod';
import { edited } from './edits.js';

/** The outside world is a file. */
const note = (what: string) => appendFileSync(process.env.OUTSIDE!, `${JSON.stringify(what)}\n`);

export const findOrder = tool({
  name: 'findOrder',
  description: 'Looks an order up. Its id starts with its total.',
  input: z.object({ id: z.string() }),
  effect: 'read',
  execute: ({ id }) => (note(`find ${id}`), { id, total: parseInt(id), opened: id.includes('opened') }),
});

export const refund = tool({
  name: 'refund',
  description: 'Pays money back.',
  input: z.object({ id: z.string(), amount: z.number().refine((amount) => amount <= 30 || !edited('cap')) }),
  effect: 'once',
  needsApproval: ({ amount }) => !edited('lax') && amount > (edited('strict') ? 10 : 100),
  execute({ id, amount }) {
    note(`refund ${id} ${amount}`);
    if (id.includes('doubt')) throw new Error('504');
    return { paid: amount };
  },
  verify: ({ id, amount }) => (note(`verify ${id}`), { happened: true, result: { paid: amount } }),
  undo: ({ args }) => note(`undo refund ${args.id}`),
});

export const hold = tool({
  name: 'hold',
  description: 'Holds stock.',
  input: z.object({ id: z.string() }),
  effect: 'idempotent',
  execute: ({ id }) => (note(`hold ${id}`), 'held'),
  undo: ({ args }) => note(`undo hold ${args.id}`),
});

export const findCourier = tool({
  name: 'findCourier',
  description: 'Finds a courier.',
  input: z.object({ id: z.string() }),
  effect: 'read',
  execute({ id }) {
    if (id.includes('nowhere') || existsSync(`${process.env.OUTSIDE}.down`))
      throw new AgentError('app.NoCourier', 'Nobody goes there.', { retryable: false });
    return 'Ada';
  },
});
