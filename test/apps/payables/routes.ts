import type { AgentClient } from 'polder/client';
import { payInvoice, settled } from './agents.js';

export async function receiveInvoice(client: AgentClient, order: { invoice: string; amount: number }) {
  // #region start
  const run = await client.start(payInvoice, order, {
    id: `pay-${order.invoice}`,
    ifExists: 'join',
    caller: { user: 'ann', limit: 500 },
    labels: { customer: 'acme' },
  });
  // #endregion
  return run;
}

export async function approveAll(client: AgentClient) {
  // #region requests
  const open = await client.requests({ labels: { customer: 'acme' }, assignee: 'treasury' });
  for (const { runId, id } of open) await client.get(runId).approve(id, { by: 'bo' });
  // #endregion
  return open.length;
}

export async function bankWebhook(client: AgentClient, hook: { id: string; invoice: string; bookedOn: string }) {
  // #region publish
  await client.publish(settled, { bookedOn: hook.bookedOn }, { key: hook.invoice, id: hook.id });
  // #endregion
}
