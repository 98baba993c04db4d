// PUT /invoices/NAME.pdf takes an invoice. To send the same file again is harmless.
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { AgentError, type ModelId } from 'polder';
import type { AgentClient } from 'polder/client';
import { signedIn } from './users.js';

const MAX_BYTES = 20_000_000;

export function invoiceRoutes(client: AgentClient, model?: ModelId) {
  return new Hono().put('/:name', bodyLimit({ maxSize: MAX_BYTES }), async (context) => {
    const user = signedIn(context.req.raw);
    if (!user) return context.text('Sign in first.\n', 401);
    const name = context.req.param('name');
    if (!/^[\w.-]{1,100}$/.test(name))
      return context.text('Name it with up to 100 of A-Z, 0-9, ".", "_" and "-".\n', 400);
    const bytes = Buffer.from(await context.req.arrayBuffer());
    if (!bytes.subarray(0, 1024).includes('%PDF-')) return context.text(`${name} is not a PDF.\n`, 415);

    const { tenant } = user;
    try {
      const pdf = await client.upload(bytes, { name, mediaType: 'application/pdf' });
      const run = await client.start(
        'payInvoice',
        {},
        {
          id: `${tenant}:${name}`,
          ifExists: 'join',
          attachments: [pdf],
          caller: { tenant },
          labels: { tenant },
          model,
        },
      );
      return context.text(`${run.id}\n`, 202);
    } catch (error) {
      if (!(error instanceof AgentError) || error.code !== 'InvalidInput') throw error;
      return context.text(`Another file came as ${name}. Give this one a name of its own.\n`, 409);
    }
  });
}
