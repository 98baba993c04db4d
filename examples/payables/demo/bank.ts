// A small bank. It takes payments, clears them a moment later and sends a webhook, and misbehaves when told to.
import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { z } from 'zod';
import { Transfer } from '../bank/client.js';
import { sign, SIGNATURE_HEADER } from '../bank/signature.js';
import { money } from '../money.js';
import type { BankAccounts } from './bank-accounts.js';

const Mishap = z.enum(['drop-request', 'drop-reply', 'hang', 'refuse', 'return']);

export class DemoBank {
  private nextMishap?: z.infer<typeof Mishap>;
  private isClearing = true;

  constructor(private readonly accounts: BankAccounts) {}

  routes() {
    const routes = new Hono<{ Bindings: HttpBindings }>();

    routes.post('/payments', async (context) => {
      const transfer = Transfer.safeParse(await context.req.json());
      if (!transfer.success) return context.text(z.prettifyError(transfer.error), 422);
      const mishap = this.nextMishap;
      this.nextMishap = undefined;
      if (mishap === 'refuse') return context.text('The account has too little money.', 422);

      const payment = mishap === 'drop-request' ? undefined : this.accounts.add(transfer.data, mishap === 'return');
      if (mishap === 'drop-request' || mishap === 'drop-reply') context.env.incoming.socket.destroy();
      else if (mishap !== 'hang') return context.json(payment, 201);
      return RESPONSE_ALREADY_SENT;
    });

    routes.get('/payments', (context) => {
      return context.json(this.accounts.all().filter(({ reference }) => reference === context.req.query('reference')));
    });

    routes.post('/payments/:id/recall', (context) => {
      const payment = this.accounts.recall(context.req.param('id'));
      if (!payment) return context.text('There is no such payment.', 404);
      return payment.status === 'settled' ? context.text('The payment has settled.', 422) : context.json(payment);
    });

    routes.get('/statement', (context) => {
      const lines = this.accounts
        .all()
        .map(({ id, text, cents, to, status }) => `${id}  ${text}  ${money(cents, 'EUR')}  to ${to}  ${status}\n`);
      return context.text(lines.join(''));
    });

    routes.post('/next-payment/:mishap', (context) => {
      this.nextMishap = Mishap.safeParse(context.req.param('mishap')).data;
      return this.nextMishap ? context.body(null, 204) : context.text(`Use ${Mishap.options.join(', ')}.\n`, 404);
    });

    routes.post('/clearing/:state{on|off}', (context) => {
      this.isClearing = context.req.param('state') === 'on';
      return context.body(null, 204);
    });

    return routes;
  }

  /** Never ends. It sends each webhook until the app has taken it. */
  async clearAndAnnounce(webhookUrl: string, secret: string): Promise<never> {
    for (;;) {
      await sleep(1000);
      if (this.isClearing) this.accounts.clearPending();
      for (const { id, reference, status } of this.accounts.unannounced()) {
        const body = JSON.stringify({ id, reference, status });
        const headers = { 'content-type': 'application/json', [SIGNATURE_HEADER]: sign(body, secret) };
        const response = await fetch(webhookUrl, { method: 'POST', headers, body }).catch(() => undefined);
        if (response?.ok) this.accounts.markAnnounced(id);
      }
    }
  }
}
