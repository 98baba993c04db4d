import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../support/ledger.js';

const ledger = z.string();

export const refund = tool({
  name: 'refund',
  description: 'Pays money back.',
  input: z.object({ ledger, amount: z.number().positive(), note: z.unknown().optional() }),
  effect: 'once',
  needsApproval: ({ amount }) => amount > 10,
  execute: ({ ledger, amount }) => (writeLedger(ledger, `refund ${amount}`), `paid ${amount}`),
});

export const close = tool({
  name: 'close',
  description: 'Closes an account.',
  input: z.object({ ledger }),
  effect: 'idempotent',
  needsApproval: true,
  execute: ({ ledger }) => (writeLedger(ledger, 'close'), 'closed'),
});

export const email = tool({
  name: 'email',
  description: 'Sends an email.',
  input: z.object({ ledger }),
  effect: 'once',
  execute: ({ ledger }) => (writeLedger(ledger, 'email'), 'sent'),
});

export const slow = tool({
  name: 'slow',
  description: 'Works until it is stopped.',
  input: z.object({ ledger }),
  effect: 'idempotent',
  execute: ({ ledger }, { signal }) => (writeLedger(ledger, 'slow'), delay(600_000, 'done', { signal })),
});

export const double = tool({
  name: 'double',
  description: 'Doubles a number.',
  input: z.object({ value: z.number() }),
  effect: 'read',
  local: true,
  execute: ({ value }) => 2 * value,
});
