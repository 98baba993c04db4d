import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, tool } from 'polder';
import { z } from 'zod';
import { readLedger, writeLedger } from '../../../test/support/ledger.js';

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

const outside = process.env.CHAOS_LEDGER!;

const undoable = (name: string, effect: 'idempotent' | 'once') =>
  tool({
    name,
    description: 'Writes its call, and the undoing of that, to the ledger.',
    input: z.object({ order: z.number(), item: z.string() }),
    output: z.string(),
    effect,
    async execute({ order, item }, { idempotencyKey }) {
      writeLedger(outside, { tool: name, order, item, idempotencyKey, worker });
      await delay(LINGER_MS);
      return idempotencyKey;
    },
    async undo({ args: { order }, result }, { idempotencyKey }) {
      writeLedger(outside, { tool: 'undo', order, item: result, idempotencyKey, worker });
      await delay(LINGER_MS);
    },
  });

export const hold = undoable('hold', 'idempotent');
export const charge = undoable('charge', 'once');

export const confirm = tool({
  name: 'confirm',
  description: 'Fails until the order is repaired.',
  input: z.object({ order: z.number() }),
  effect: 'read',
  execute({ order }) {
    if (!readLedger(`${outside}.repaired`).includes(order)) throw new AgentError('app.Refused', 'The hotel says no.');
  },
});
