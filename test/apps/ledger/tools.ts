import { tool, type ToolContext, type ToolEffect, type ToolOptions } from 'polder';
import { z } from 'zod';
import type { Payment } from './outside.js';

const input = z.object({ run: z.string(), amount: z.number(), memo: z.string().optional() });
const output = z.object({ reference: z.string() });
const outsideOf = ({ run }: Payment, ctx: ToolContext) => ctx.dependencies.outsides.get(run)!;

type Options = Partial<ToolOptions<Payment, Payment, z.infer<typeof output>>>;

function write(name: string, effect: ToolEffect, options: Options = {}) {
  return tool({
    name,
    description: 'Changes something.',
    input,
    output,
    effect,
    async execute(args, ctx) {
      await outsideOf(args, ctx).act(name, args, ctx);
      return { reference: ctx.idempotencyKey };
    },
    ...options,
  });
}

function undoable(name: string, effect: ToolEffect, options: Options = {}) {
  return write(name, effect, {
    undo: ({ args }, ctx) => outsideOf(args, ctx).act(`undo ${name}`, args, ctx),
    ...options,
  });
}

export const pay = undoable('pay', 'once');
export const wire = write('wire', 'once');
export const reserve = undoable('reserve', 'idempotent', { retries: 2 });
export const mail = write('mail', 'idempotent');

export const charge = undoable('charge', 'once', {
  async verify(args, ctx) {
    await outsideOf(args, ctx).before['verify charge']?.(args, ctx);
    const happened = outsideOf(args, ctx).keys.includes(ctx.idempotencyKey);
    return happened ? { happened, result: { reference: ctx.idempotencyKey } } : { happened };
  },
});

export const refund = write('refund', 'once', {
  needsApproval({ amount }, { earlier }) {
    const made = earlier.filter(({ status }) => status !== 'failed');
    return made.reduce((sum, { args }) => sum + (args as Payment).amount, amount) > 250;
  },
});

export const check = tool({
  name: 'check',
  description: 'Reads.',
  input,
  effect: 'read',
  execute: async (args, ctx) => void (await outsideOf(args, ctx).before.check?.(args, ctx)),
});
