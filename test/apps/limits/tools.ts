import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../support/ledger.js';

const Work = z.object({
  bytes: z.number().default(0),
  ms: z.number().default(0),
  ledger: z.string().optional(),
  ballast: z.string().optional(),
});

const working = (name: string, options: { local?: boolean; needsApproval?: boolean } = {}) =>
  tool({
    name,
    description: 'Takes its time, and gives random text of the given length.',
    input: Work,
    effect: 'read',
    ...options,
    async execute({ bytes, ms, ledger }, { attempt, signal }) {
      if (ledger) writeLedger(ledger, { attempt });
      if (ms > 0) await delay(ms, undefined, { signal });
      return randomBytes(bytes / 2).toString('hex');
    },
  });

export const tools = {
  work: working('work'),
  local: working('local', { local: true }),
  gated: working('gated', { needsApproval: true }),
};

const Entry = z.object({ what: z.string() });
const changing = (name: string, effect: 'idempotent' | 'once', needsApproval = false) =>
  tool({ name, description: 'A test gives it its body.', input: Entry, effect, needsApproval, execute: () => 'ok' });

export const reserve = changing('reserve', 'idempotent');
export const charge = changing('charge', 'once');
export const ship = changing('ship', 'idempotent', true);
