import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { tool } from 'polder';
import { z } from 'zod';
import { writeLedger } from '../../support/ledger.js';

const holding = (name: string, local: boolean) =>
  tool({
    name,
    description: 'Holds the thread in native code, where nothing can interrupt it.',
    input: z.object({ ledger: z.string(), seconds: z.number() }),
    effect: 'read',
    local,
    timeout: '1s',
    execute({ ledger, seconds }) {
      writeLedger(ledger, 'hold');
      execFileSync('sleep', [`${seconds}`]);
      return seconds;
    },
  });

export const holders = { remote: holding('hold', false), local: holding('hold_locally', true) };

export const pay = tool({
  name: 'pay',
  description: 'Pays, and is confirmed once the file `<ledger>.confirmed` exists. It heeds its signal, as fetch does.',
  input: z.object({ ledger: z.string(), label: z.string() }),
  effect: 'once',
  timeout: '20s',
  async execute({ ledger, label }, { signal }) {
    writeLedger(ledger, label);
    while (!existsSync(`${ledger}.confirmed`)) await delay(50, undefined, { signal });
    await delay(300, undefined, { signal });
    return 'paid';
  },
});

export const grind = tool({
  name: 'grind',
  description: 'Holds the thread again and again, until it is stopped.',
  input: z.object({}),
  effect: 'read',
  timeout: '2s',
  async execute(_, { signal }) {
    for (;;) {
      execFileSync('sleep', ['1.2']);
      await delay(10, undefined, { signal });
    }
  },
});
