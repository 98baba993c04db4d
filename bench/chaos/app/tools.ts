import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../../test/support/ledger.js';

/** A kill in this time falls between an effect and its report. */
const LINGER_MS = 300;
const worker = Number(process.env.CHAOS_WORKER);

const recording = (name: string, effect: 'read' | 'idempotent' | 'once', needsApproval = false) =>
  tool({
    name,
    description: 'Writes its call to the ledger.',
    input: z.object({ order: z.number(), item: z.string() }),
    effect,
    needsApproval,
    async execute({ order, item }, { idempotencyKey }) {
      writeLedger(process.env.CHAOS_LEDGER!, { tool: name, order, item, idempotencyKey, worker });
      await delay(LINGER_MS);
      return `${name} ${item}`;
    },
  });

export const lookUp = recording('look_up', 'read');
export const reserve = recording('reserve', 'idempotent');
export const pay = recording('pay', 'once', true);
export const notify = recording('notify', 'idempotent');
