import { tool } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../support/ledger.js';

export const pay = tool({
  name: 'pay',
  description: 'Pays.',
  input: z.object({ ledger: z.string() }),
  effect: 'once',
  execute: ({ ledger }) => (writeLedger(ledger, 'paid'), 'paid'),
});

export const dig = tool({
  name: 'dig',
  description: 'Gives a nested value.',
  input: z.object({ depth: z.number(), ballast: z.json().optional() }),
  effect: 'read',
  needsApproval: ({ depth }) => depth === 0,
  execute: ({ depth }): unknown => JSON.parse(`${'['.repeat(depth)}${']'.repeat(depth)}`),
});
