// POST /webhooks/bank hands the bank's word to the run that waits for it.
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { AgentClient } from 'polder/client';
import { isSigned, SIGNATURE_HEADER } from '../bank/signature.js';
import { Payment, paymentClosed } from '../schemas.js';

export function webhookRoutes(client: AgentClient, secret: string) {
  return new Hono().post('/bank', bodyLimit({ maxSize: 10_000 }), async (context) => {
    const body = await context.req.text();
    if (!isSigned(body, context.req.header(SIGNATURE_HEADER) ?? '', secret))
      return context.text('Bad signature.\n', 401);
    const payment = Payment.parse(JSON.parse(body));
    // A payment closes once, so its id drops a second delivery.
    await client.publish(paymentClosed, payment, { key: payment.reference, id: payment.id });
    return context.body(null, 204);
  });
}
