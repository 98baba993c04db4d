import { appendFileSync } from 'node:fs';
import { tool } from 'polder';
import { z } from 'zod';

/** An order is the path of a file, in which each call is noted. */
function noting(name: string, effect: 'read' | 'once', needsApproval = false) {
  return tool({
    name,
    description: 'Notes its label.',
    input: z.object({ order: z.string(), label: z.string(), salt: z.number().optional() }),
    effect,
    needsApproval,
    execute({ order, label }) {
      appendFileSync(order, `${JSON.stringify(`${effect} ${label}`)}\n`);
      return `${name} ${label}`;
    },
  });
}

export const fetchPrice = noting('fetchPrice', 'read');
export const pay = noting('pay', 'once');
export const payWithApproval = noting('payWithApproval', 'once', true);
