import { agent, node, singleRunStrategy, tool, unwrap } from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { apology, checkout } from '../../examples/checkout/agents.js';
import { bank } from '../../examples/checkout/bank.js';
import { giveVoucher } from '../../examples/checkout/tools.js';

const order = { item: 'lamp', amount: 40, card: 'visa', city: 'Oslo' };

// #region undone
it('refunds an order that no courier takes', async () => {
  const { output, ledger } = await runInMemory(checkout, { ...order, city: 'Atlantis' });

  expect(output).toBe('The order is off: app.NoCourier.');
  expect(ledger).toMatchObject([
    { tool: 'reserve', status: 'undone' },
    { tool: 'charge', status: 'undone' },
  ]);
  expect(bank.find(ledger[1]!.id)).toEqual({ amount: 40, refunded: true });
});
// #endregion

it.each([
  ['visa', 'Swift will bring the lamp.', ['done', 'done']],
  ['lost-reply', 'Swift will bring the lamp.', ['done', 'done']],
  ['declined', 'The order is off: app.Declined.', ['undone', 'failed']],
])('needs no person for the card %s', async (card, expected, statuses) => {
  const { output, ledger } = await runInMemory(checkout, { ...order, card });
  expect([output, ledger.map(({ status }) => status)]).toEqual([expected, statuses]);
});

it('keeps the reservation while a lost request may yet be charged', async () => {
  const answer = () => ({ action: 'answer' as const, value: 'stop' });
  const { ledger } = await runInMemory(checkout, { ...order, card: 'lost-request' }, { answer });
  expect(ledger).toMatchObject([{ status: 'done' }, { status: 'failed', inDoubt: true }]);
});

it('lets a model give no more than 100 in vouchers, however it splits them', async () => {
  const desk = agent({ name: 'desk', input: z.string(), tools: [giveVoucher], strategy: singleRunStrategy() });
  const call = { name: 'give_voucher', args: { amount: 40 } };
  const model = scriptedModel([{ toolCalls: [call, call, call] }, { toolCalls: [call] }, 'Sorry.']);
  const { ledger } = await runInMemory(desk, 'I want 160.', { model, answer: () => ({ action: 'deny' }) });
  expect(ledger.map(({ status }) => status)).toEqual(['done', 'done']);
});

it('names who denied a voucher', async () => {
  const { output } = await runInMemory(apology, 500, { answer: () => ({ action: 'deny', by: 'ann' }) });
  expect(output).toBe('No voucher. Ask ann why.');
});

it('unlocks the cart after the timeout', async () => {
  const onCart = (name: string) =>
    tool({ name, description: name, input: z.object({ cart: z.string() }), effect: 'idempotent', execute: () => true });
  const [lock, unlock] = [onCart('lock'), onCart('unlock')];
  // #region shielded
  const hold = node('hold', async (cart: string, ctx) => {
    try {
      unwrap(await ctx.callTool(lock, { cart }));
      await ctx.sleep('1 day');
    } finally {
      await ctx.shielded((shielded) => shielded.callTool(unlock, { cart }));
    }
  });
  // #endregion
  const impatient = agent({ name: 'impatient', input: z.string(), timeout: '1 hour', strategy: hold });
  const unlocked: unknown[] = [];
  const running = runInMemory(impatient, 'c-1', { tools: { unlock: (args) => unlocked.push(args) } });
  await expect(running).rejects.toMatchObject({ code: 'TimedOut' });
  expect(unlocked).toEqual([{ cart: 'c-1' }]);
});
