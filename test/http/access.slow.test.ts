// Who may see and do what. The first tests go through the route table, so they also try a route that is added later.
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { mailboxId } from '../../src/format/mailbox.js';
import { ADMIN, as, eventsIn, handlerOf, routes, servePortal, until } from './portal.js';

const app = await servePortal();
const handler = handlerOf(app.client);
const ANN = { ...ADMIN, name: 'ann', labels: { tenant: 'SECRET-acme' }, caller: { user: 'ann' } };
const BOB = { ...ADMIN, name: 'bob', labels: { tenant: 'bolt' } };
const ann = () => as(handler, ANN);
const bob = () => as(handler, BOB);

describe('every route', () => {
  let targets: { id: string; agent: string }[];
  let bodies: (id: string) => Record<string, object>;
  let query: string;

  const histories = () =>
    Promise.all(
      targets.map(async ({ id }) => {
        const { runId, historyLength } = await app.client.get(id).handle.describe();
        return [runId, historyLength];
      }),
    );

  beforeAll(async () => {
    const office = await ann().start('office', { amount: 987_654 }, { id: 'SECRET' });
    const [doubtful, failed] = [
      await ann().start('patient', { amount: 13 }),
      await ann().start('claim', { amount: 13 }),
    ];
    const chat = await ann().post('/api/agents/chat/messages', { text: 'SECRET' });
    const request = await ann().request(office.path);
    await ann().ended(failed.path);
    await until(async () => expect((await ann().get('/api/runs?waiting=true')).runs).toHaveLength(3));
    const { visits } = await ann().get(office.path);
    const [entry] = (await ann().get(`${doubtful.path}/ledger`)).entries;
    targets = [
      { id: office.id, agent: 'office' },
      { id: visits[0].subAgent.id, agent: 'claim' },
      { id: doubtful.id, agent: 'patient' },
      { id: failed.id, agent: 'claim' },
      { id: chat.id, agent: 'chat' },
    ];
    query = `?${new URLSearchParams({ visit: visits[0].id, call: visits.at(-1).calls[0].id })}`;
    bodies = (id) => ({
      '/api/runs': { agent: 'echo', id, ifExists: 'join' },
      '/api/agents/:name/messages': { id, text: 'Hello' },
      '/api/agents/:name/migration-plan': {},
      '/api/runs/:id/answer': { requestId: request.id, action: 'approve' },
      '/api/runs/:id/messages': { text: 'Hello' },
      '/api/runs/:id/interrupt': {},
      '/api/runs/:id/cancel': {},
      '/api/runs/:id/settle': { entry: entry.id, happened: false },
      '/api/runs/:id/resume': { repeat: ['refund'] },
      '/api/publish': { topic: 'booked', key: id, value: { on: '2030-01-01' } },
      '/api/files': { name: 'a', mediaType: 'text/plain', data: '' },
    });
  });

  function tryRoute(
    user: ReturnType<typeof as>,
    route: (typeof routes)[number],
    { id, agent }: (typeof targets)[number],
    more = {},
  ) {
    const body = route.body && bodies(id)[route.path];
    if (route.body) expect(route.body.safeParse(body).error, `Give ${route.path} a body here.`).toBeUndefined();
    const path = route.path.replace(':id', () => encodeURIComponent(id)).replace(':name', agent);
    return user.send(route.method, path + query, body && { ...body, ...more });
  }

  it('refuses a request with no user, and changes nothing', async () => {
    const before = await histories();
    for (const route of routes) {
      for (const target of targets) {
        const response = await tryRoute(as(handler, undefined), route, target);
        expect([route.path, response.status, await response.json()]).toEqual([
          route.path,
          401,
          { error: { code: 'Unauthenticated', message: 'Sign in first.' } },
        ]);
      }
    }
    expect(await histories()).toEqual(before);
  });

  it("reads and changes nothing of another tenant's, and does not tell that it exists", async () => {
    const before = await histories();
    for (const route of routes) {
      for (const target of targets) {
        // A message would otherwise start an agent that takes no text.
        const asked = route.path === '/api/agents/:name/messages' ? { ...target, agent: 'chat' } : target;
        const response = await tryRoute(bob(), route, asked);
        const text = await response.text();
        if (route.path.includes(':id') || route.path === '/api/publish') {
          const absent = await tryRoute(bob(), route, { ...target, id: 'absent' });
          expect([route.path, response.status]).toEqual([route.path, 404]);
          expect(text).toBe((await absent.text()).replace('absent', () => target.id));
        } else if (route.method === 'GET') {
          expect([route.path, response.status]).toEqual([route.path, route.operator ? 403 : 200]);
          expect(text, route.path).not.toMatch(/SECRET|987654/);
          for (const { id } of targets) expect(text, route.path).not.toContain(id);
        } else {
          expect([route.path, response.status]).toEqual([route.path, 200]);
          expect(text, route.path).not.toContain(JSON.stringify(target.id));
        }
      }
    }
    expect(await histories()).toEqual(before);
    const nobody = as(handler, { ...BOB, labels: { tenant: 'new' } });
    expect((await nobody.get('/api/usage')).total).toMatchObject({ runs: 0 });
    expect(await nobody.get('/api/agents/office/positions')).toMatchObject({ open: 0 });
    expect(await bob().get('/api/runs?label=tenant=SECRET-acme')).toMatchObject({ refused: 403 });
    expect(await app.client.untakenEvents()).toEqual([]);
  });

  it('refuses a body that sets the name, the roles, the labels or the caller', async () => {
    const before = await histories();
    const forged = {
      by: 'eve',
      user: { name: 'eve' },
      roles: ['operator'],
      labels: { tenant: 'bolt' },
      caller: {},
      app: '/',
    };
    for (const route of routes.filter(({ body }) => body)) {
      for (const [field, value] of Object.entries(forged)) {
        const response = await tryRoute(ann(), route, targets[0]!, { [field]: value });
        expect([route.path, response.status, await response.text()]).toEqual([
          route.path,
          400,
          expect.stringContaining(field),
        ]);
      }
    }
    const settle = { entry: { happened: false, by: 'eve' } };
    expect(await ann().post(`/api/runs/${targets[3]!.id}/resume`, { settle })).toMatchObject({
      refused: 400,
      issues: [{ path: ['settle', 'entry'] }],
    });
    expect(await histories()).toEqual(before);
  });

  it('keeps what operates a run for operators', async () => {
    const before = await histories();
    const clerk = as(handler, { ...ANN, roles: ['finance'] });
    const operating = routes.filter(({ operator }) => operator);
    expect(operating.map(({ path }) => path.split('/').at(-1))).toEqual(
      expect.arrayContaining(['cancel', 'resume', 'settle', 'publish']),
    );
    for (const route of operating)
      for (const target of targets) expect((await tryRoute(clerk, route, target)).status).toBe(403);
    expect(await clerk.post('/api/runs', { agent: 'echo', storage: { reference: 'x' } })).toMatchObject({
      refused: 403,
    });
    expect(await clerk.post('/api/agents/chat/messages', { text: 'x', model: 'dear/model' })).toMatchObject({
      refused: 403,
    });
    expect(await histories()).toEqual(before);
  });
});

it("starts a run with the user's labels and caller", async () => {
  const { path } = await ann().start('echo', { caller: 'mine' });
  expect(await ann().ended(path)).toMatchObject({ labels: ANN.labels, output: { caller: { user: 'ann' } } });
});

it('lets only the role of an assignee answer, by the id of the run or of its sub-agent', async () => {
  const { path } = await ann().start('office', { amount: 500 });
  const request = await ann().request(path);
  const inner = `/api/runs/${encodeURIComponent((await ann().get(path)).visits[0].subAgent.id)}`;
  const other = as(handler, { ...ANN, name: 'finance', roles: ['operator'] });
  expect(await other.request(path)).toMatchObject({ mayAnswer: false });
  for (const action of ['approve', 'deny', 'abort']) {
    expect(await other.post(`${path}/answer`, { requestId: request.id, action })).toMatchObject({ refused: 403 });
    expect(await other.post(`${inner}/answer`, { requestId: request.id.split('//')[1], action })).toMatchObject({
      refused: 403,
    });
  }
  expect(await other.post(`${path}/answer`, { requestId: 'next@1', action: 'approve' })).toMatchObject({
    refused: 404,
  });
  const fay = as(handler, { ...ANN, name: 'fay', roles: ['finance'] });
  expect(await fay.post(`${path}/answer`, { requestId: request.id, action: 'approve' })).toEqual({ ok: true });
  await ann().ended(path);
  expect((await ann().get(`${path}/ledger`)).entries).toMatchObject([{ approvedBy: 'fay' }]);
});

it("lets any user answer what has no assignee, and only an operator a saga's question", async () => {
  const plain = as(handler, { ...ANN, roles: [] });
  const [ask, regret] = [await plain.start('ask'), await plain.start('regret', { amount: 5 })];
  await plain.post(`${ask.path}/answer`, { requestId: (await plain.request(ask.path)).id, action: 'answer', value: 3 });
  expect(await plain.ended(ask.path)).toMatchObject({ output: 3 });
  const question = await plain.request(regret.path);
  expect(question).toMatchObject({ mayAnswer: false, entry: expect.any(String) });
  const answer = { requestId: question.id, action: 'answer', value: 'undone' };
  expect(await plain.post(`${regret.path}/answer`, answer)).toMatchObject({ refused: 403 });
  expect(await ann().post(`${regret.path}/answer`, answer)).toEqual({ ok: true });
});

it('gives each tenant ids of its own, and joins only its own runs', async () => {
  const start = (user: ReturnType<typeof as>) => user.start('ask', 1, { id: 'order-1', ifExists: 'join' });
  const [first, again, others] = [await start(ann()), await start(ann()), await start(bob())];
  expect(again.id).toBe(first.id);
  expect(others.id).not.toBe(first.id);

  const id = others.id.replace('order-1', 'planted');
  await app.client.start('chat', '', { id, labels: ANN.labels });
  expect(await bob().post('/api/runs', { agent: 'chat', input: '', id, ifExists: 'join' })).toMatchObject({
    refused: 400,
  });
  expect(await bob().post('/api/agents/chat/messages', { id, text: 'x' })).toMatchObject({ refused: 400 });
});

it("takes no cursor of another tenant's earlier run under the same id", async () => {
  await (await app.client.start('echo', 'SECRET', { id: app.taskQueue, labels: ANN.labels })).result();
  const path = `/api/runs/${app.taskQueue}`;
  const [{ cursor }] = await eventsIn(await ann().send('GET', `${path}/events`));
  await (await app.client.start('echo', 'plain', { id: app.taskQueue, labels: BOB.labels })).result();
  expect(await bob().get(`${path}/events?after=${cursor}`)).toMatchObject({ refused: 400 });
  expect((await bob().send('GET', `${path}/events`, undefined, { headers: { 'last-event-id': cursor } })).status).toBe(
    400,
  );
  expect(
    JSON.stringify([await bob().get(path), await eventsIn(await bob().send('GET', `${path}/events`))]),
  ).not.toContain('SECRET');
  expect(await ann().get(path)).toMatchObject({ refused: 404 });
});

it("lets a tenant name its own files, and not another's", async () => {
  const file = await ann().post('/api/files', { name: 'pay.txt', mediaType: 'text/plain', data: btoa('salaries') });
  const { proof, ...reference } = file;
  const { path } = await ann().start('echo', { file }, { attachments: [file] });
  expect((await ann().ended(path)).output.input).toEqual({ file: reference });

  const absent = { ...file, url: `polder-file:${'0'.repeat(64)}` };
  for (const body of [
    { input: { file } },
    { input: reference },
    { input: `Read ${file.url}` },
    { input: JSON.stringify(reference).replace('-file', '\\u002dfile') },
    { attachments: [file] },
    { attachments: [absent] },
  ])
    expect(await bob().post('/api/runs', { agent: 'echo', ...body })).toMatchObject({
      refused: 403,
      message: expect.stringContaining('not a file of yours'),
    });
  expect(
    await bob().post('/api/agents/chat/messages', { text: 'Read it', attachments: [{ ...reference, proof }] }),
  ).toMatchObject({ refused: 403 });
  expect(
    await bob().post('/api/runs', { agent: 'echo', attachments: [{ ...reference, url: 'https://files.test/a' }] }),
  ).toMatchObject({ refused: 400 });
});

it("starts a tenant's run with only client and authenticate, but none of Polder's own workflows", async () => {
  const ann = as(handlerOf(app.client, { app: undefined }), ANN);
  await ann.start('echo', 1);
  expect(await ann.post('/api/runs', { agent: 'polder.mailbox' })).toMatchObject({ code: 'UnknownAgent' });
});

it("keeps Polder's own workflows and other task queues out of reach, also of a user with no labels", async () => {
  const admin = as(handlerOf(app.client, { app: undefined }), ADMIN);
  await app.client.publish('other', 1, { key: 'k' });
  const mailbox = mailboxId(app.taskQueue, { topic: 'other', key: 'k' });
  const elsewhere = await app.client.client.workflow.start('echo', {
    workflowId: `${app.taskQueue}-x`,
    taskQueue: `${app.taskQueue}-x`,
  });
  for (const id of [mailbox, elsewhere.workflowId])
    expect(await admin.post(`/api/runs/${encodeURIComponent(id)}/cancel`)).toMatchObject({ refused: 404 });
  await elsewhere.terminate();
  expect(await admin.post('/api/runs', { agent: 'polder.mailbox' })).toMatchObject({ refused: 404 });
  expect(await admin.post('/api/runs', { agent: 'echo', id: `${mailbox}0` })).toMatchObject({ refused: 400 });
  expect(await admin.post('/api/publish', { topic: 'polder.conversation', key: 'k', value: 1 })).toMatchObject({
    refused: 400,
  });
});

it('fails closed, and tells the user nothing, if authenticate throws or gives something odd', async () => {
  const log = vi.spyOn(console, 'error').mockImplementation(() => undefined);
  const odd = [
    { name: 'a', labels: { tenant: undefined } },
    { name: 'a', labels: null },
    { name: 'a', roles: 'no operator' },
    { name: '' },
    true,
  ];
  for (const authenticate of [() => Promise.reject(new Error('SECRET')), ...odd.map((user) => () => user as never)]) {
    const answer = await as(handlerOf(app.client, { authenticate }), ANN).get('/api/runs');
    expect(answer).toEqual({ refused: 500, code: 'RequestFailed', message: expect.not.stringContaining('SECRET') });
  }
  expect(log).toHaveBeenCalledTimes(6);
  log.mockRestore();
});
