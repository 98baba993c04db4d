// What must not stop the server, hide a payment, or take a run from its tenant.
import { randomUUID } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultPayloadConverter } from '@temporalio/common';
import { expect, it } from 'vitest';
import { tempFolder } from '../support/folders.js';
import { ADMIN, as, handlerOf, PORTAL, servePortal } from './portal.js';

const app = await servePortal();
const ANN = { ...ADMIN, labels: { tenant: 'acme' } };
const ann = as(handlerOf(app.client), ANN);

it('keeps serving while a stepped node loops for ever, and then steps again', async () => {
  const dir = tempFolder();
  cpSync(join(PORTAL, 'tools.ts'), join(dir, 'tools.ts'));
  const code = readFileSync(join(PORTAL, 'agents.ts'), 'utf8');
  writeFileSync(join(dir, 'agents.ts'), code.replace('() => 6', 'async () => { await 0; for (;;); }'));
  const looping = as(handlerOf(app.client, { app: dir }), ANN);
  const { path } = await ann.start('dice', null);
  const { output } = await ann.ended(path);
  const step = `${path}/step?visit=${encodeURIComponent('dice#1/roll#1')}`;
  expect(await looping.get(step)).toMatchObject({ why: 'notReached', reason: expect.stringContaining('endless loop') });
  expect(await ann.get(step)).toMatchObject({ known: true, output });
});

it('lets only an operator start a run over a closed one with a write in doubt', async () => {
  const clerk = as(handlerOf(app.client), { ...ANN, roles: [] });
  const { id, path } = await clerk.start('claim', { amount: 13 }, { id: 'doubtful' });
  await clerk.ended(path);
  expect(await clerk.post('/api/runs', { agent: 'echo', id })).toMatchObject({ refused: 403 });
  expect(await clerk.post('/api/agents/chat/messages', { id, text: 'Hi' })).toMatchObject({ refused: 403 });
  await clerk.start('claim', { amount: 13 }, { id, ifExists: 'join' });
  expect((await clerk.get(`${path}/ledger`)).entries).toMatchObject([{ inDoubt: true }]);
  await ann.start('echo', 1, { id });
  await ann.ended(path);
  await clerk.start('echo', 2, { id });
});

it('has the labels from the start of each later segment and each sub-agent', async () => {
  const { workflow } = app.client.client;
  async function labelsAtStart(id: string) {
    const [started] = (await workflow.getHandle(id).fetchHistory()).events!;
    const memo = started!.workflowExecutionStartedEventAttributes!.memo?.fields?.polder;
    return memo && defaultPayloadConverter.fromPayload<{ labels: unknown }>(memo).labels;
  }
  const workflowId = randomUUID();
  const args = [{ amount: 5 }, { alwaysContinueAsNew: true, labels: ANN.labels }];
  await workflow.execute('claim', { workflowId, taskQueue: app.taskQueue, args });
  expect(await labelsAtStart(workflowId)).toEqual(ANN.labels);

  const { visits } = await ann.ended((await ann.start('office', { amount: 5 })).path);
  expect(await labelsAtStart(visits[0].subAgent.id)).toEqual(ANN.labels);
});

it('answers odd values with a refusal that is not a 500', async () => {
  const { path } = await ann.start('claim', { amount: 13 });
  await ann.ended(path);
  const open = await ann.start('ask');
  const cursor = (value: unknown) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const bare = as(handlerOf(app.client, { app: undefined }), ANN);
  const answers = {
    listCursor: await bare.get(`/api/runs?after=${cursor([true, { toString: 1 }, ''])}`),
    eventCursor: await bare.get(`${path}/events?after=${cursor({ run: randomUUID(), event: 1e300 })}`),
    timeout: await bare.post(`${path}/resume`, { timeout: 'soon', dryRun: true }),
    from: await bare.post(`${path}/resume`, { from: '%zz[', dryRun: true }),
    entry: await bare.post(`${path}/resume`, { settle: { toString: { happened: true } }, dryRun: true }),
    settle: await bare.post(`${open.path}/settle`, { entry: '', happened: true }),
    request: await bare.post(`${open.path}/answer`, { requestId: '', action: 'deny' }),
    messageId: await bare.post(`${open.path}/messages`, { text: '', messageId: '' }),
    mediaType: await bare.post('/api/files', { name: '', mediaType: '', data: '' }),
    agent: await bare.post('/api/runs', { agent: 'é'.repeat(1_000) }),
    label: await bare.get(`/api/requests?label=a=${'x'.repeat(5_000)}`),
  };
  for (const [name, { refused }] of Object.entries(answers)) expect([400, 404, 409], name).toContain(refused);
});
