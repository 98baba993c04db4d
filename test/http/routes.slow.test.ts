// What each route does for a user who may use it.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AgentClient } from 'polder/client';
import { expect, it } from 'vitest';
import { runData } from '../../src/http/run-data.js';
import { importRun } from '../../src/record/history-file.js';
import { tempFolder } from '../support/folders.js';
import { startRestless } from '../support/people.js';
import { ADMIN, as, eventsIn, handlerOf, PORTAL, servePortal, type Parsed } from './portal.js';

const app = await servePortal();
const admin = as(handlerOf(app.client), ADMIN);

let tenants = 0;
/** An operator who sees only what the test starts. */
const newTenant = (options = {}) => as(handlerOf(app.client, options), { ...ADMIN, labels: { test: `${++tenants}` } });
const query = (name: string, value: string) => `?${name}=${encodeURIComponent(value)}`;

function editedPortal(from: string, to: string) {
  const dir = tempFolder();
  for (const file of ['agents.ts', 'tools.ts']) cpSync(join(PORTAL, file), join(dir, file));
  writeFileSync(join(dir, 'agents.ts'), readFileSync(join(dir, 'agents.ts'), 'utf8').replace(from, to));
  return dir;
}

it('serves one run from two replicas, through an edited approval in a sub-agent to its steps', async () => {
  const replica = new AgentClient({ client: app.client.client, taskQueue: app.taskQueue });
  const other = as(handlerOf(replica, { temporalUi: 'http://ui.test/' }), { name: 'fay', roles: ['finance'] });
  const { id, path } = await admin.start('office', { amount: 900 }, { id: 'a/b c?#%2F<é>' });
  const before = await eventsIn(await admin.send('GET', `${path}/events`), ({ type }) => type === 'request');

  const request = await other.request(path);
  expect(request).toMatchObject({
    runId: id,
    agent: 'office',
    mayAnswer: true,
    tool: { parameters: { required: ['amount'] } },
  });
  await expect.poll(async () => (await other.get('/api/requests?assignee=finance')).requests).toContainEqual(request);
  const waiting = await other.get(path);
  expect(waiting.active).toEqual([expect.stringMatching(/^claim-\w+\/\/claim#1\/pay#1$/)]);
  expect(waiting.temporalUrl).toBe(
    `http://ui.test/namespaces/default/workflows/${encodeURIComponent(id)}/${waiting.runIds[0]}/history`,
  );
  expect(await other.get(`${path}/step${query('visit', waiting.active[0])}`)).toMatchObject({
    known: true,
    ending: 'open',
  });

  const approve = (args: unknown) => other.post(`${path}/answer`, { requestId: request.id, action: 'approve', args });
  expect(await approve({ amount: 'all' })).toMatchObject({ refused: 400, code: 'InvalidAnswer' });
  expect(await approve({ amount: 800 })).toEqual({ ok: true });
  const headers = { 'last-event-id': before.at(-1).cursor };
  const after = await eventsIn(await other.send('GET', `${path}/events`, undefined, { headers }));
  expect(after.at(-1)).toMatchObject({ type: 'end', output: 'Paid as R-800' });
  const whole = await eventsIn(await admin.send('GET', `${path}/events?follow=false`));
  expect([...before, ...after].map(({ type }) => type)).toEqual(whole.map(({ type }) => type));
  expect(await eventsIn(await admin.send('GET', `${path}/events?after=${waiting.cursor}`))).toContainEqual(
    expect.objectContaining({ type: 'end' }),
  );
  const from = (cursor: string) => admin.send('GET', `${path}/events?after=${cursor}`);
  expect(await eventsIn(await from(after.at(-2).cursor))).toMatchObject([{ type: 'end' }]);
  expect((await from(after.at(-1).cursor)).status).toBe(204);
  expect(await approve(undefined)).toMatchObject({
    refused: 409,
    code: 'AlreadyAnswered',
    message: expect.stringContaining('fay'),
  });

  expect((await admin.get(`${path}/ledger`)).entries).toMatchObject([
    { args: { amount: 800 }, status: 'done', approvedBy: 'fay' },
  ]);
  const { call } = after.find(({ type }) => type === 'tool');
  expect(await admin.get(`${path}/call${query('call', call)}`)).toMatchObject({
    node: 'claim/claim/pay',
    output: { reference: 'R-800' },
  });
  const { visits, active } = await admin.get(path);
  expect(active).toEqual([]);
  expect(visits.map(({ path, depth }: Parsed) => [path, depth])).toEqual([
    ['claim', 0],
    ['claim/claim', 1],
    ['claim/claim/pay', 2],
    ['claim/claim/tell', 2],
  ]);
  const steps = await Promise.all(
    visits.slice(2).map((visit: Parsed) => admin.get(`${path}/step${query('visit', visit.id)}`)),
  );
  expect(steps).toMatchObject([
    { known: true, input: { amount: 900 }, ending: 'returned', changes: [{ key: 'reference', after: 'R-800' }] },
    { known: true, output: 'Paid as R-800', changes: [] },
  ]);
});

it('says why a step is not known: no code, or other code', async () => {
  const { path } = await admin.start('claim', { amount: 5 });
  await admin.ended(path);
  const stepOn = (folder?: string) =>
    as(handlerOf(app.client, { app: folder }), ADMIN).get(`${path}/step${query('visit', 'claim#1/pay#1')}`);
  expect(await stepOn(undefined)).toMatchObject({ known: false, why: 'noApp' });
  expect(await stepOn(tempFolder({ 'agents.ts': 'export const = ;' }))).toMatchObject({
    why: 'noApp',
    reason: expect.stringContaining('polder check'),
  });
  expect(await stepOn(editedPortal('Paid as', 'Sent as'))).toMatchObject({
    why: 'codeChanged',
    reason: expect.stringContaining('another output'),
  });
  expect(await stepOn(editedPortal('refund, asked', 'refund, { amount: 1 }'))).toMatchObject({
    why: 'codeChanged',
    reason: expect.stringContaining('claim/pay'),
  });
  expect(await admin.get(`${path}/step?visit=none`)).toMatchObject({ refused: 404 });
});

it('steps with the random numbers that the run drew', async () => {
  const { path } = await admin.start('dice', null);
  const { output } = await admin.ended(path);
  expect(await admin.get(`${path}/step${query('visit', 'dice#1/roll#1')}`)).toMatchObject({ input: 6, output });
});

it('finds doubtful payments, settles an open run, and resumes a failed one after its plan', async () => {
  const user = newTenant();
  const [open, failed] = [await user.start('patient', { amount: 13 }), await user.start('claim', { amount: 13 })];
  await user.ended(failed.path);
  const statuses = async () => (await user.get('/api/doubts')).doubts.map(({ status }: Parsed) => status);
  await expect.poll(statuses).toEqual(['running', 'failed']);
  const [first, second] = (await user.get('/api/doubts')).doubts;
  expect(first).toMatchObject({ runId: open.id, entry: { inDoubt: true, resultSchema: { required: ['reference'] } } });

  const found = { entry: first.entry.id, happened: false, triedAt: first.entry.triedAt };
  const ofEarlierTry = { ...found, triedAt: found.triedAt - 1 };
  expect(await user.post(`${open.path}/settle`, ofEarlierTry)).toMatchObject({ code: 'AlreadyAnswered' });
  expect(await user.post(`${open.path}/settle`, found)).toEqual({ ok: true });
  const event = { topic: 'booked', key: open.id };
  expect(await user.post('/api/publish', { ...event, value: { on: 'soon' } })).toMatchObject({ refused: 400 });
  expect(await user.post('/api/publish', { ...event, value: { on: '2031-02-03' } })).toEqual({ ok: true });
  expect(await user.ended(open.path)).toMatchObject({ output: 2031 });

  const outcome = { happened: true, result: { reference: 'R-late' } };
  expect(await user.post(`${failed.path}/settle`, { entry: second.entry.id, ...outcome })).toMatchObject({
    refused: 409,
    code: 'RunClosed',
  });
  const settle = { [second.entry.id]: outcome };
  const plan = await user.post(`${failed.path}/resume`, { settle, dryRun: true });
  expect(plan.calls).toMatchObject([{ name: 'refund', action: 'reuse' }]);
  expect(await user.get(failed.path)).toMatchObject({ status: 'failed' });
  expect(await user.post(`${failed.path}/resume`, { settle, segment: plan.segment })).toHaveProperty('runId');
  expect(await user.ended(failed.path)).toMatchObject({ output: 'Paid as R-late' });
  expect(await user.post(`${failed.path}/resume`, { from: 'tell', segment: plan.segment })).toMatchObject({
    message: expect.stringContaining('since that plan was made'),
  });
  expect((await user.get(`${failed.path}/ledger`)).entries).toMatchObject([{ settledBy: 'admin' }]);
  expect(await user.get(`${failed.path}/step${query('visit', 'claim#1/tell#1')}`)).toMatchObject({
    output: 'Paid as R-late',
  });
  await expect.poll(statuses).toEqual([]);
});

it("refuses what somebody found out about a sub-agent's payment before it was tried again", async () => {
  const { path } = await admin.start('office', { amount: 13 });
  await admin.ended(path);
  const [{ id, triedAt }] = (await admin.get(`${path}/ledger`)).entries;
  const settle = { [id]: { happened: false, triedAt } };
  expect(await admin.post(`${path}/resume`, { settle })).toHaveProperty('runId');
  expect(await admin.ended(path)).toMatchObject({ status: 'failed' });

  expect(await admin.post(`${path}/resume`, { settle })).toMatchObject({ code: 'AlreadyAnswered' });
  const [latest] = (await admin.get(`${path}/ledger`)).entries;
  const fresh = { [latest.id]: { happened: false, triedAt: latest.triedAt } };
  expect(await admin.post(`${path}/resume`, { settle: fresh })).toHaveProperty('runId');
});

it("tells why the app does not load only in an operator's session, since that names the server's files", async () => {
  const { path } = await admin.start('claim', { amount: 5 });
  await admin.ended(path);
  const handler = handlerOf(app.client, { app: tempFolder({ 'agents.ts': 'export const = ;' }) });
  expect((await as(handler, ADMIN).get('/api/session')).app.reason).toContain('agents.ts');

  const user = as(handler, { name: 'fay' });
  const answers = [
    await user.get('/api/session'),
    await user.get(`${path}/step${query('visit', 'claim#1/pay#1')}`),
    await user.post('/api/runs', { agent: 'claim', input: { amount: 5 } }),
    await user.post('/api/agents/chat/messages', { text: 'Hi' }),
  ];
  for (const answer of answers.map((one) => JSON.stringify(one))) {
    expect(answer).toContain('The app does not load.');
    expect(answer).not.toContain('agents.ts');
  }
});

it('steps through a run with the values that a resume has set', async () => {
  const { path } = await admin.start('claim', { amount: 6 });
  await admin.ended(path);
  expect(await admin.post(`${path}/resume`, { from: 'tell', set: { reference: 'by hand' } })).toHaveProperty('runId');
  expect(await admin.ended(path)).toMatchObject({ output: 'Paid as by hand' });
  expect(await admin.get(`${path}/step${query('visit', 'claim#1/tell#1')}`)).toMatchObject({
    known: true,
    output: 'Paid as by hand',
  });
});

it('holds a chat, and gives its exact prompts and its spend', async () => {
  const user = newTenant();
  const first = await user.post('/api/agents/chat/messages', { id: 'talk', text: '<b>Hi</b>' });
  const path = `/api/runs/${first.id}`;
  const replyTo = async ({ cursor }: Parsed) =>
    (await eventsIn(await user.send('GET', `${path}/events?after=${cursor}`), ({ type }) => type === 'reply')).at(-1)
      .text;
  expect(await replyTo(first)).toBe('That makes 2.');
  expect(await replyTo(await user.post(`${path}/messages`, { text: 'More' }))).toBe('That makes 4.');
  const again = await user.post('/api/agents/chat/messages', { id: first.id, text: 'Again' });
  expect([again.id, await replyTo(again)]).toEqual([first.id, 'That makes 6.']);
  expect(await user.post(`${path}/interrupt`)).toEqual({ interrupted: false });

  const calls = (await user.get(path)).visits.flatMap(({ calls }: Parsed) => calls);
  expect(calls[1]).toMatchObject({ kind: 'model', outputPreview: 'That makes 4.' });
  const { request } = await user.get(`${path}/call${query('call', calls[1].id)}`);
  expect(request.messages.map(({ text }: Parsed) => text)).toEqual(['Be brief.', '<b>Hi</b>', 'That makes 2.', 'More']);

  await expect
    .poll(async () => (await user.get('/api/usage')).total)
    .toMatchObject({ runs: 1, modelCalls: 3, cost: 1.5 });
  const { buckets } = await user.get(`/api/usage?since=${Date.now() - 36_000_000}&bucketMs=4000000`);
  expect(buckets.map(({ cost = 0 }: Parsed) => cost).filter(Boolean)).toEqual([1.5]);
  expect(await user.get('/api/usage?since=0&bucketMs=1000')).toMatchObject({ refused: 400 });

  const data = await runData(await importRun(await app.client.get(first.id).export(), 'It'), PORTAL);
  expect(data.messages.map(({ before }) => before)).toEqual([undefined, 0, 1, 2, 3, 4]);
  expect(data.calls[calls[1].id]?.request).toMatchObject({ last: 3, tools: 0 });
  expect(Object.values(data.steps).every(({ known }) => known)).toBe(true);

  expect(await user.post(`${path}/cancel`)).toEqual({ ok: true });
  expect(await user.ended(path)).toMatchObject({ status: 'cancelled' });
  expect(await user.post(`${path}/cancel`)).toMatchObject({ refused: 409, code: 'RunClosed' });
});

it('reads the latest part of a run that has continued as new, or all of it', async () => {
  const run = await startRestless(app.client, 'claim', { amount: 7 });
  await run.result();
  const path = `/api/runs/${run.id}`;
  const [latest, whole] = [await admin.get(`${path}?latest=true`), await admin.get(path)];
  expect(latest).toMatchObject({ partial: true, output: 'Paid as R-7', runIds: whole.runIds.slice(-1) });
  expect(whole.partial).toBeUndefined();
  expect(await admin.get(path)).toEqual(whole);
  for (const visit of ['claim#1', 'claim#1/pay#1'])
    expect(await admin.get(`${path}/step${query('visit', visit)}`)).toMatchObject({
      input: { amount: 7 },
      changes: [{ after: 'R-7' }],
    });
  expect(await admin.get(`${path}/step${query('visit', 'claim#1/tell#1')}`)).toMatchObject({ known: true });
});

it('pages and filters runs, counts them at their nodes, and plans their migration', async () => {
  const user = newTenant();
  const waiting = [await user.start('claim', { amount: 101 }), await user.start('claim', { amount: 102 })];
  const done = await user.start('echo', 1);
  const ids = async (filter: string) => (await user.get(`/api/runs?${filter}`)).runs.map(({ id }: Parsed) => id);
  await expect.poll(() => ids('waiting=true')).toHaveLength(2);
  await expect.poll(() => ids('status=completed&agent=echo&label=')).toEqual([done.id]);
  const page = await user.get('/api/runs?limit=2');
  expect(await user.get(`/api/runs?limit=2&after=${page.next}`)).toEqual({
    runs: [expect.objectContaining({ id: done.id })],
  });
  expect([await ids('until=1000'), await ids('label=other=1')]).toEqual([[], []]);
  expect(await user.get('/api/requests?limit=1')).toMatchObject({ total: 2, requests: [{ runId: waiting[0]!.id }] });
  expect(await user.get('/api/agents/claim/positions')).toEqual({ open: 2, nodes: { 'claim/pay': 2 }, unplaced: 0 });

  const edited = as(handlerOf(app.client, { app: editedPortal("'pay'", "'payBack'") }), {
    ...ADMIN,
    labels: { test: `${tenants}` },
  });
  const { runs } = await edited.post('/api/agents/claim/migration-plan');
  expect(runs.map(({ id }: Parsed) => id).sort()).toEqual(waiting.map(({ id }) => id).sort());
  expect(runs[0].status).not.toBe('unchanged');
  expect((await user.get(waiting[0]!.path)).migrations).toBeUndefined();
});

it('describes the agents with the code, and names them without', async () => {
  const { agents } = await admin.get('/api/agents');
  expect(agents.filter(({ chat }: Parsed) => chat)).toEqual([{ name: 'chat', chat: true }]);
  const claim = await admin.get('/api/agents/claim');
  expect(claim).toMatchObject({ description: 'Refunds a claim.', inputSchema: { required: ['amount'] } });
  expect(claim.graph.nodes).toContainEqual(
    expect.objectContaining({ path: 'claim/pay', contract: expect.objectContaining({ writes: ['reference'] }) }),
  );
  expect(await admin.post('/api/runs', { agent: 'claim', input: { amount: 'x' } })).toMatchObject({
    refused: 400,
    message: expect.stringContaining('amount'),
  });
  expect(await admin.post('/api/runs', { agent: 'clam' })).toMatchObject({ refused: 404, code: 'UnknownAgent' });

  const bare = newTenant({ app: undefined });
  expect((await bare.get('/api/session')).app).toMatchObject({ loaded: false });
  await bare.start('echo', 1);
  await expect.poll(() => bare.get('/api/agents')).toEqual({ agents: [{ name: 'echo' }] });
  const few = newTenant({ agents: ['chat'] });
  expect(await few.get('/api/agents')).toEqual({ agents: [{ name: 'chat', chat: true }] });
  expect(await few.post('/api/runs', { agent: 'echo' })).toMatchObject({ refused: 404 });
  expect(await few.post('/api/agents/echo/messages', { text: 'x' })).toMatchObject({ refused: 404 });
});

it('lists and reads saved back-tests, and nothing beside them', async () => {
  const report = { cases: [{ id: 'a', status: 'same' }], modelCalls: 0 };
  const folder = tempFolder({ '.polder/backtests/one.json': JSON.stringify(report), '.polder/secret.json': '{}' });
  const user = as(handlerOf(app.client, { app: folder }), ADMIN);
  expect(await user.get('/api/backtests')).toMatchObject({ backtests: [{ name: 'one' }] });
  expect(await user.get('/api/backtests/one')).toEqual(report);
  expect(await user.get('/api/backtests/..%2Fsecret')).toMatchObject({ refused: 404 });
});
