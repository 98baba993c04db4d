import { randomBytes } from 'node:crypto';
import { tool } from 'polder';
import { z } from 'zod';

export const fetchPage = tool({
  name: 'fetch_page',
  description: 'Fetches a page.',
  input: z.object({ turn: z.number(), bytes: z.number() }),
  effect: 'read',
  execute: ({ bytes }) => randomBytes(bytes / 2).toString('hex'),
});

const write = (name: string, effect: 'once' | 'idempotent') =>
  tool({
    name,
    description: 'Changes something.',
    input: z.object({ invoice: z.number(), payee: z.string() }),
    effect,
    execute: (_args, { idempotencyKey }) => ({ reference: idempotencyKey }),
  });

export const pay = write('pay', 'once');
export const book = write('book', 'idempotent');
