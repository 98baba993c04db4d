import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';

const page = {
  description: 'Fetches a page.',
  input: z.object({ turn: z.number(), bytes: z.number() }),
  effect: 'read',
  execute: ({ bytes }: { bytes: number }) => randomBytes(bytes / 2).toString('hex'),
} as const;

export const fetchPage = tool({ ...page, name: 'fetch_page' });
export const fetchLocally = tool({ ...page, name: 'fetch_locally', local: true });
export const fetchSlowly = tool({ ...page, name: 'fetch_slowly', execute: (args) => delay(5_000, page.execute(args)) });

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
