// A step refuses an invoice by returning, and not by throwing. So an outage fails the run, which can be resumed,
// and is never taken for a bad invoice.
import type { Result } from 'polder';

export function accept<Value>(value: Value): Result<Value> {
  return { ok: true, value };
}

export function refuse(message: string): Result<never> {
  return { ok: false, error: { code: 'app.Refused', message } };
}
