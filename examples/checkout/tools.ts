import { AgentError, tool } from 'polder';
import { z } from 'zod';
import { bank } from './bank.js';

/** Items by the key of the call that reserved them, so that a second attempt reserves nothing more. */
const reserved = new Map<string, string>();

export const reserve = tool({
  name: 'reserve',
  description: 'Set an item aside.',
  input: z.object({ item: z.string() }),
  effect: 'idempotent',
  execute({ item }, { idempotencyKey }) {
    reserved.set(idempotencyKey, item);
    return { reservation: idempotencyKey };
  },
  undo: ({ result }) => reserved.delete(result.reservation),
});

// #region charge
export const charge = tool({
  name: 'charge',
  description: 'Charge a card.',
  input: z.object({ card: z.string(), amount: z.number().positive() }),
  output: z.object({ reference: z.string() }),
  effect: 'once',
  execute({ card, amount }, { idempotencyKey: reference }) {
    bank.charge(card, amount, reference);
    return { reference };
  },
  verify(_args, { idempotencyKey: reference }) {
    return bank.find(reference) ? { happened: true, result: { reference } } : { happened: false };
  },
  undo: ({ result }) => bank.refund(result.reference),
});
// #endregion

export const findCourier = tool({
  name: 'find_courier',
  description: 'Find a courier that delivers to a city.',
  input: z.object({ city: z.string() }),
  effect: 'read',
  execute({ city }) {
    if (city === 'Atlantis') throw new AgentError('app.NoCourier', `No courier goes to ${city}.`);
    return 'Swift';
  },
});

const Voucher = z.object({ amount: z.number().positive() });

// #region rule
export const giveVoucher = tool({
  name: 'give_voucher',
  description: 'Give the customer a voucher.',
  input: Voucher,
  effect: 'once',
  needsApproval({ amount }, { earlier }) {
    const given = earlier.filter(({ status, inDoubt }) => inDoubt || status === 'done' || status === 'pending');
    return given.reduce((sum, { args }) => sum + Voucher.parse(args).amount, amount) > 100;
  },
  execute: ({ amount }, { idempotencyKey }) => ({ code: idempotencyKey.slice(0, 8), amount }),
});
// #endregion
