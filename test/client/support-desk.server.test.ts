import { DefaultChatTransport, readUIMessageStream, type UIMessage } from 'ai';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { desk, survey } from '../../examples/support-desk/agents.js';
import { approveUpTo, ask } from '../../examples/support-desk/manager.js';
import { serve } from '../support/apps.js';
import { onSuiteServer, startProgram } from '../support/cli.js';
import { PATIENCE, waitingFor } from '../support/people.js';

let app: TestApp;
beforeAll(async () => void (app = await serve('examples/support-desk')));
afterAll(() => app.close());

it("serves useChat's transport over loopback, through an approval and a resend", async () => {
  const env = { ...onSuiteServer(app.taskQueue), PORT: '0' };
  const server = startProgram(process.execPath, ['--import', 'tsx', 'examples/support-desk/server.ts'], { env });
  await expect.poll(server.stdout, PATIENCE).toMatch(/^http:\/\/127\.0\.0\.1:\d+\n/);
  const api = `${server.stdout().trim()}/api/chat`;
  const chatId = app.taskQueue;
  const post = () =>
    new DefaultChatTransport({ api }).sendMessages({
      chatId,
      messages: [{ id: 'm1', role: 'user', parts: [{ type: 'text', text: 'Order A-2 never arrived.' }] }],
      trigger: 'submit-message',
      messageId: undefined,
      abortSignal: undefined,
    });

  await (await post()).cancel();
  const stream = await post();
  const run = app.client.get(`desk-${chatId}`);
  await waitingFor(run);
  await approveUpTo(run, 1000, 'ana');
  let message: UIMessage | undefined;
  for await (message of readUIMessageStream({ stream, terminateOnError: true }));

  expect(message!.parts).toMatchObject([
    { type: 'step-start' },
    { type: 'tool-order_total' },
    { type: 'data-polder-request', data: { state: 'approved' } },
    { type: 'step-start' },
    { type: 'tool-refund_order', output: { refunded: 900 } },
    { type: 'step-start' },
    { type: 'text', text: '[demo] Your refund is on its way.' },
  ]);
  const bad = await fetch(api, { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{' });
  expect([bad.status, (await fetch(`${api}/other/stream`)).status]).toEqual([400, 204]);
  await run.cancel();
});

it('answers a program that talks to it', async () => {
  const run = await app.client.start(desk, '');
  const drafts: string[] = [];
  const reply = await ask(run, 'Refund A-1, please.', (draft) => drafts.push(draft));
  expect([reply, drafts.at(-1)]).toEqual(Array(2).fill('[demo] Your refund is on its way.'));
  await run.cancel();
});

it('asks for a rating', async () => {
  const run = await app.client.start(survey, 'Ana');
  await run.answer((await waitingFor(run))[0]!.id, 5);
  expect(await run.result()).toBe('Rated 5 of 5.');
});
