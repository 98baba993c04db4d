import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';

const Entry = z.object({ ledger: z.string(), label: z.string() });
const write = ({ ledger, label }: z.infer<typeof Entry>) => appendFileSync(ledger, `${JSON.stringify(label)}\n`);

type Options = { needsApproval?: boolean | ((entry: z.infer<typeof Entry>) => boolean); local?: boolean };

/** Writes to the ledger, and fails while the file `<ledger>.<label>.down` exists. */
const recording = (name: string, effect: 'read' | 'once', more: Options = {}) =>
  tool({
    name,
    description: 'Writes to the ledger.',
    input: Entry,
    effect,
    ...more,
    async execute(entry, { signal }) {
      write(entry);
      if (existsSync(`${entry.ledger}.${entry.label}.down`)) throw new Error(`${entry.label} is down`);
      if (entry.label === 'hang') await delay(600_000, undefined, { signal });
      return entry.label;
    },
  });

export const pay = recording('pay', 'once');
export const gatedPay = recording('gated_pay', 'once', { needsApproval: true });
export const payIfSmall = recording('pay_if_small', 'once', { needsApproval: ({ label }) => label !== 'small' });
export const look = recording('look', 'read');
export const glance = recording('glance', 'read', { local: true });

export const waitFor = tool({
  name: 'wait_for',
  description: 'Waits for the file `<ledger>.go`, and then acts like look.',
  input: Entry,
  effect: 'read',
  async execute({ ledger, label }, { signal }) {
    while (!existsSync(`${ledger}.go`)) await delay(30, undefined, { signal });
    if (existsSync(`${ledger}.${label}.down`)) throw new Error(`${label} is down`);
    return label;
  },
});

export const page = tool({
  name: 'page',
  description: 'A long text.',
  input: z.object({ characters: z.number(), fill: z.string() }),
  effect: 'read',
  execute: ({ characters, fill }) => fill.repeat(characters),
});
