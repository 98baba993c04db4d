import { tool, type RunInfo } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../support/ledger.js';

const infoOf = ({ runId, caller, labels }: RunInfo) => ({ runId, caller, labels });
const input = z.object({ ledger: z.string(), what: z.unknown() });

export const book = tool({
  name: 'book',
  description: 'Books something.',
  input,
  effect: 'once',
  execute: ({ ledger, what }) => void writeLedger(ledger, what),
});

export const note = tool({
  name: 'note',
  description: 'Notes something, with the key that tells a repeat.',
  input,
  effect: 'idempotent',
  execute: ({ ledger, what }, { idempotencyKey }) => void writeLedger(ledger, { what, idempotencyKey }),
});

export const whoami = tool({
  name: 'whoami',
  description: 'Says whose run it is.',
  input: z.object({}),
  effect: 'read',
  local: true,
  execute: (_, ctx) => infoOf(ctx),
});

export const pay = tool({
  name: 'pay',
  description: 'Pays. Only the boss needs no approval.',
  input: z.object({}),
  effect: 'once',
  assignee: 'treasury',
  needsApproval: (_, { caller }) => (caller as { user?: string } | undefined)?.user !== 'boss',
  execute: (_, ctx) => infoOf(ctx),
});

export const breaks = tool({
  name: 'breaks',
  description: 'Loses its answer. Its verify and its undo write down whose run it is.',
  input: z.object({ ledger: z.string() }),
  effect: 'once',
  execute(): string {
    throw new Error('The bank hung up.');
  },
  verify: ({ ledger }, ctx) => (writeLedger(ledger, infoOf(ctx)), { happened: true, result: 'paid' }),
  undo: ({ args }, ctx) => writeLedger(args.ledger, infoOf(ctx)),
});

const passing = (name: string) =>
  tool({
    name,
    description: 'Passes, unless a test says otherwise.',
    input: z.object({ ledger: z.string() }),
    effect: 'read',
    execute: () => true,
  });

export const check = passing('check');
export const mayTimeOut = passing('mayTimeOut');
export const receipt = passing('receipt');

export const transfer = tool({
  name: 'transfer',
  description: 'Transfers money, unless a test says otherwise.',
  input,
  effect: 'idempotent',
  execute: ({ ledger, what }) => void writeLedger(ledger, what),
});

export const reserve = tool({
  name: 'reserve',
  description: 'Reserves something, and can release it.',
  input: z.object({ ledger: z.string() }),
  effect: 'once',
  execute: ({ ledger }) => void writeLedger(ledger, 'reserved'),
  undo: ({ args }) => void writeLedger(args.ledger, 'released'),
});
