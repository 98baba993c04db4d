// A bank in the worker's memory, which pays nobody. Some cards make it misbehave.
import { AgentError } from 'polder';

const charges = new Map<string, { amount: number; refunded: boolean }>();

const brokenConnection = () => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });

export const bank = {
  charge(card: string, amount: number, reference: string) {
    if (card === 'declined') throw new AgentError('app.Declined', 'The card was declined.');
    if (card === 'lost-request') throw brokenConnection();
    charges.set(reference, { amount, refunded: false });
    if (card === 'lost-reply') throw brokenConnection();
  },
  find: (reference: string) => charges.get(reference),
  refund(reference: string) {
    const found = charges.get(reference);
    if (found) found.refunded = true;
  },
};
