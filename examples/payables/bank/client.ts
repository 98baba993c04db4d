// The bank's API. It retries nothing, since a second request would be a second payment.
import { AgentError } from 'polder';
import { z } from 'zod';
import { Payment } from '../schemas.js';

export const Transfer = z.object({
  reference: z.string(),
  from: z.string(),
  to: z.string(),
  cents: z.int().positive(),
  text: z.string(),
});
export type Transfer = z.infer<typeof Transfer>;

export class BankClient {
  constructor(private readonly url: string) {}

  async pay(transfer: Transfer, signal: AbortSignal): Promise<Payment> {
    const headers = { 'content-type': 'application/json' };
    return Payment.parse(
      await this.call('/payments', { method: 'POST', headers, body: JSON.stringify(transfer), signal }),
    );
  }

  async find(reference: string, signal: AbortSignal): Promise<Payment | undefined> {
    const found = await this.call(`/payments?${new URLSearchParams({ reference })}`, { signal });
    return z.array(Payment).parse(found)[0];
  }

  /** Safe to repeat. The bank refuses once the payment has settled, and the saga then asks a person. */
  async recall(id: string, signal: AbortSignal): Promise<void> {
    await this.call(`/payments/${encodeURIComponent(id)}/recall`, { method: 'POST', signal });
  }

  private async call(path: string, request: RequestInit): Promise<unknown> {
    const response = await fetch(this.url + path, request);
    if (response.ok) return response.json();
    const message = `The bank answered ${response.status}: ${await response.text()}`;
    // An AgentError tells Polder that nothing has happened, which only this status promises.
    if (response.status === 422) throw new AgentError('app.BankRefused', message, { retryable: false });
    throw new Error(message);
  }
}
