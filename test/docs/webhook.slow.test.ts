import { runInMemory } from 'polder/testing';
import { expect, it } from 'vitest';
import { payInvoice, settled } from '../apps/payables/agents.js';
import { approveAll, bankWebhook, receiveInvoice } from '../apps/payables/routes.js';
import { serveForTest } from '../support/apps.js';

it('pays an invoice once, after an approval, and hears from the bank', async () => {
  const { client } = await serveForTest('test/apps/payables');
  const order = { invoice: 'F-7', amount: 900 };
  await bankWebhook(client, { id: 'hook-1', invoice: 'F-7', bookedOn: '2026-03-02' });
  const run = await receiveInvoice(client, order);
  await expect.poll(() => approveAll(client)).toBe(1);
  expect(await run.result()).toBe('Booked on 2026-03-02, ann.');
  expect(await (await receiveInvoice(client, order)).ledger()).toMatchObject([
    { status: 'done', result: { reference: 'acme/F-7/pay-F-7' } },
  ]);
});

it('plays the bank in memory', async () => {
  const order = { invoice: 'F-7', amount: 90 };
  // #region in-memory
  const { output } = await runInMemory(payInvoice, order, {
    caller: { user: 'ann', limit: 500 },
    events: [{ topic: settled, key: 'F-7', value: { bookedOn: '2026-03-02' } }],
  });
  expect(output).toBe('Booked on 2026-03-02, ann.');
  // #endregion
});
