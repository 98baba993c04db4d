// The values that the graph, the tools and the web server share. Money is in whole cents.
import { topic } from 'polder';
import { z } from 'zod';

/** Whose run it is. The web server sets it after sign-in, and no model sees it. */
export const Caller = z.object({ tenant: z.string() });

export const Cents = z.int().describe('In whole cents: 1,234.50 is 123450');

export const Invoice = z.object({
  number: z.string().min(1),
  supplier: z.string().describe('The company that sent it'),
  orderNumber: z.string().describe("The buyer's purchase order"),
  iban: z.string(),
  currency: z.string().describe('A code such as EUR'),
  lines: z.array(z.object({ description: z.string(), cents: Cents })).describe('Tax and shipping are lines too'),
  totalCents: Cents,
});
export type Invoice = z.infer<typeof Invoice>;

export const Order = z.object({ number: z.string(), supplierId: z.string(), currency: z.string(), openCents: Cents });
export type Order = z.infer<typeof Order>;

export const Supplier = z.object({ name: z.string(), iban: z.string() });

export const Policy = z.object({ approveAboveCents: Cents, escalateAfterSeconds: z.int() });

/** What the books need to know of an invoice. */
export const Payable = z.object({
  invoiceNumber: z.string(),
  orderNumber: z.string(),
  supplierId: z.string(),
  cents: Cents.positive(),
});
export type Payable = z.infer<typeof Payable>;

export const Payment = z.object({
  id: z.string(),
  reference: z.string(),
  status: z.enum(['pending', 'settled', 'returned', 'recalled']),
});
export type Payment = z.infer<typeof Payment>;

/** The bank's webhook. Its key is the payment's reference, which no two payments share, whatever their tenant. */
export const paymentClosed = topic('paymentClosed', Payment);

export const Outcome = z.object({ status: z.enum(['paid', 'refused', 'failed']), detail: z.string() });
export type Outcome = z.infer<typeof Outcome>;
