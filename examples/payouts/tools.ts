import { tool } from 'polder';
import { z } from 'zod';

export const transfer = tool({
  name: 'transfer',
  description: 'Pay a supplier.',
  input: z.object({ supplier: z.string(), amount: z.number(), currency: z.string() }),
  effect: 'once',
  // This example pays nobody. A real tool hands the key to its bank.
  execute: (_payment, { idempotencyKey }) => ({ reference: idempotencyKey.slice(0, 8) }),
});

export const fetchRates = tool({
  name: 'fetch_rates',
  description: "Today's exchange rates to the euro.",
  input: z.object({}),
  effect: 'read',
  async execute(): Promise<Record<string, { toEuro: number }>> {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    return { EUR: { toEuro: 1 }, CHF: { toEuro: 1.07 } };
  },
});
