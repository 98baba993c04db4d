import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, tool } from 'polder';
import { z } from 'zod';
import { edited } from './version.js';

const input = z.object({ file: z.string(), held: z.boolean().optional() });
const note = (file: string, line: string) => appendFileSync(file, `${JSON.stringify(line)}\n`);

export const pay = tool({
  name: 'pay',
  description: 'Pays. A held payment returns once there is a file beside its ledger.',
  input,
  effect: 'once',
  timeout: '10 minutes',
  async execute({ file, held }, { signal }) {
    note(file, 'pay');
    while (held && !existsSync(`${file}.go`)) await delay(50, undefined, { signal });
    return 'paid';
  },
  undo: ({ args }) => note(args.file, 'undo pay'),
});

export const hold = tool({
  name: 'hold',
  description: 'Reserves, as a local tool.',
  input,
  effect: 'idempotent',
  local: true,
  execute: ({ file }) => note(file, 'hold'),
  undo: ({ args }) => note(args.file, 'undo hold'),
});

export const wire = tool({
  name: 'wire',
  description: 'Pays for good.',
  input,
  effect: 'once',
  execute: ({ file }) => note(file, 'wire'),
});

export const look = tool({
  name: 'look',
  description: 'Gives a text of this size, or fails.',
  input: z.object({ characters: z.number().optional(), fill: z.string().optional(), fails: z.boolean().optional() }),
  effect: 'read',
  retries: 0,
  execute({ characters = 1, fill = 'x', fails }) {
    if (fails) throw new Error('The shelf is empty.');
    return fill.repeat(characters);
  },
});

export const complain = tool({
  name: 'complain',
  description: 'Fails with these words.',
  input: z.object({ text: z.string() }),
  effect: 'idempotent',
  retries: 1,
  needsApproval: ({ text }) => text.length % 2 === 0,
  execute({ text }) {
    throw new AgentError(`app.${text}`, text);
  },
});

/** Only the edited app has a tool of this name. */
function added(name: string, needsApproval?: () => boolean) {
  const execute = ({ file }: z.infer<typeof input>) => note(file, name);
  return tool({
    name: edited ? name : `no_${name}`,
    description: 'New.',
    input,
    effect: 'once',
    needsApproval,
    execute,
  });
}

export const refund = added('refund');
export const credit = added('credit', () => false);
