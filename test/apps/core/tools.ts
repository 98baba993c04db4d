import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../support/ledger.js';

export const fetchPage = tool({
  name: 'fetch_page',
  description: 'Random text of the given length.',
  input: z.object({ bytes: z.number() }),
  effect: 'read',
  execute: ({ bytes }) => randomBytes(bytes / 2).toString('hex'),
});

const recording = (name: string, effect: 'idempotent' | 'once') =>
  tool({
    name,
    description: 'Writes to the ledger, and then takes its time.',
    input: z.object({ ledger: z.string(), label: z.string(), ms: z.number().default(0) }),
    effect,
    async execute({ ledger, label, ms }, { idempotencyKey, attempt, signal }) {
      writeLedger(ledger, { label, idempotencyKey, attempt });
      signal.addEventListener('abort', () => writeLedger(ledger, { label: `${label} aborted` }));
      if (attempt === 1) await delay(ms, undefined, { signal });
      return label;
    },
  });

export const recorders = { note: recording('note', 'idempotent'), pay: recording('pay', 'once') };

export const leaky = tool({
  name: 'leaky',
  description: 'Leaves promises behind that nothing awaits.',
  input: z.object({}),
  effect: 'read',
  needsApproval() {
    void Promise.reject(new Error('in its rule'));
    return false;
  },
  async execute() {
    void Promise.reject(new Error('while it ran'));
    void delay(300).then(() => Promise.reject(new Error('after it ended')));
    return delay(10, 'leaked');
  },
});
