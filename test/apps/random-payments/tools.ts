import { tool, type ToolContext, type ToolEffect } from 'polder';
import { z } from 'zod';
import type { WriteName } from './plan.js';

const input = z.object({ run: z.string(), label: z.string(), memo: z.string().optional() });
const bankOf = ({ run }: { run: string }, ctx: ToolContext) => ctx.dependencies.banks.get(run)!;

async function call(args: { run: string }, ctx: ToolContext, effect: () => void) {
  const bank = bankOf(args, ctx);
  bank.calls++;
  bank.callsInFlight++;
  try {
    const afterwards = bank.onCall(ctx.signal);
    effect();
    await afterwards?.();
  } finally {
    bank.callsInFlight--;
  }
}

function write(name: WriteName, effect: ToolEffect, has: { undo?: true; verify?: true }) {
  return tool({
    name,
    description: 'Moves money.',
    input,
    output: z.object({ key: z.string() }),
    effect,
    async execute(args, ctx) {
      await call(args, ctx, () => bankOf(args, ctx).book({ tool: name, label: args.label }, ctx.idempotencyKey));
      return { key: ctx.idempotencyKey };
    },
    ...(has.undo && {
      undo({ args, result }, ctx) {
        bankOf(args, ctx).effects.find(({ key }) => key === result.key)!.undone = true;
      },
    }),
    ...(has.verify && {
      verify(args, ctx) {
        const key = ctx.idempotencyKey;
        const happened = bankOf(args, ctx).effects.some((made) => made.key === key);
        return happened ? { happened, result: { key } } : { happened };
      },
    }),
  });
}

export const writes = {
  pay: write('pay', 'once', { undo: true }),
  payVerified: write('payVerified', 'once', { undo: true, verify: true }),
  wire: write('wire', 'once', {}),
  reserve: write('reserve', 'idempotent', { undo: true }),
  mark: write('mark', 'idempotent', {}),
};

export const look = tool({
  name: 'look',
  description: 'Reads.',
  input: z.object({ run: z.string() }),
  effect: 'read',
  execute: (args, ctx) => call(args, ctx, () => undefined),
});
