import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'polder/client';
import { scriptedModel, type TestApp } from 'polder/testing';
import pLimit from 'p-limit';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startEmbeddedServer, type EmbeddedServer } from '../../src/server/embedded-server.js';
import { asks, looksDeep, says } from '../apps/business/agents.js';
import { serve, serveForTest } from '../support/apps.js';
import { onSuiteServer, polder } from '../support/cli.js';
import { waitingFor } from '../support/people.js';

const APP = 'test/apps/business';
const AWKWARD = `x" OR 1=1 -- \\ 汉\n%`;
const model = scriptedModel(() => ({ text: 'Done.', usage: { inputTokens: 10, outputTokens: 2 } }));

describe.each([
  ['a server with the search attribute', false],
  ['a stock server', true],
])('on %s', (_what, stock) => {
  let server: EmbeddedServer;
  let app: TestApp;
  beforeAll(async () => {
    server = await startEmbeddedServer({ stock });
    app = await serve(APP, { address: server.address, model });
  });
  afterAll(() => app.close().then(() => server.stop()));
  const command = (...words: string[]) =>
    polder([...words, '--app', APP], { env: { ...onSuiteServer(app.taskQueue), TEMPORAL_ADDRESS: server.address } });

  it("finds a customer's runs and requests, from either client and in sub-agents, and answers them", async () => {
    const labels = { customer: AWKWARD, region: 'eu' };
    const question = await app.client.start(asks, { assignee: 'ann', data: { due: new Date(0) } }, { labels });
    const large = await app.client.start(asks, { assignee: 'ann', data: 'x'.repeat(20_000) }, { labels });
    const args = [null, { labels, caller: { user: 'intern', since: '2026-01-02' } }];
    await app.client.client.workflow.start(looksDeep.name, { workflowId: 'plain', taskQueue: app.taskQueue, args });
    const other = await app.client.start(asks, {}, { labels: { customer: 'x' } });
    const unlabelled = await app.client.start(asks, {});
    const runs = [question, large, app.client.get('plain'), other, unlabelled];
    const open = await Promise.all(runs.map(async (run) => ({ ...(await waitingFor(run))[0], runId: run.id })));
    const expectOpen = (filter: object, expected: object[]) =>
      expect.poll(async () => new Set(await app.client.requests(filter))).toEqual(new Set(expected));

    expect(open[0]).toMatchObject({ assignee: 'ann', data: { due: new Date(0) } });
    await expectOpen({}, open);
    await expectOpen({ labels: { customer: AWKWARD } }, open.slice(0, 3));
    await expectOpen({ assignee: 'ann' }, open.slice(0, 2));
    await expectOpen({ labels, assignee: 'treasury' }, [open[2]!]);
    expect(await app.client.list({ labels })).toMatchObject(
      ['plain', large.id, question.id].map((id) => ({ id, labels })),
    );
    expect(await app.client.list({ labels: { ...labels, region: 'us' } })).toEqual([]);

    const [approval] = await app.client.requests({ assignee: 'treasury' });
    await app.client.get(approval!.runId).approve(approval!.id);
    await expectOpen({ labels }, open.slice(0, 2));
  });

  it('lists by time and in pages, and sums usage', async () => {
    const [since, batch] = [new Date(), randomUUID()];
    const ids: string[] = [];
    for (const team of ['a', 'b', 'a', undefined]) {
      const run = await app.client.start(says, 'Hi.', { labels: { batch, ...(team && { team }) } });
      await run.result();
      ids.unshift(run.id);
    }
    for (let count = 0; count < 3; count++) ids.unshift((await app.client.start(asks, {}, { labels: { batch } })).id);
    await expect.poll(async () => (await app.client.list({ since })).map(({ id }) => id)).toEqual(ids);
    const after = Buffer.from('[false,"2026-02-31T00:00:00.000000000Z","run"]').toString('base64url');
    await expect(app.client.list({ after })).rejects.toMatchObject({ code: 'InvalidInput' });
    expect(await app.client.list({ until: since, labels: { batch } })).toEqual([]);

    const pages: string[][] = [];
    for (let page = await app.client.list({ labels: { batch }, limit: 2 }); page.length > 0;) {
      pages.push(page.map(({ id }) => id));
      page = await app.client.list({ labels: { batch }, limit: 2, after: page.at(-1)!.cursor });
    }
    expect(pages).toEqual([ids.slice(0, 2), ids.slice(2, 4), ids.slice(4, 6), ids.slice(6)]);
    await expect(app.client.list({ after: '" OR 1' })).rejects.toMatchObject({ code: 'InvalidInput' });

    const usage = async (by: string) =>
      JSON.parse((await command('usage', '--by', by, '--since', '1h', '--label', `batch=${batch}`, '--json')).stdout);
    expect(await usage('team')).toMatchObject({
      groups: expect.arrayContaining([
        expect.objectContaining({ group: 'a', runs: 2, modelCalls: 2, inputTokens: 20 }),
        expect.objectContaining({ group: 'b', runs: 1, outputTokens: 2 }),
        expect.objectContaining({ group: null, runs: 4, modelCalls: 1 }),
      ]),
      total: { modelCalls: 4, inputTokens: 40, outputTokens: 8 },
    });
    expect((await usage('model')).groups).toMatchObject([{ group: 'demo/business', runs: 4, modelCalls: 4 }]);
    expect((await command('usage', '--label', `batch=${batch}`)).stdout).toMatch(/^says +4 +4 +40 +8$/m);
  });

  it('registers the attribute with one command, which may be run again', async () => {
    expect(JSON.parse((await command('setup', '--json')).stdout)).toMatchObject({ added: stock });
    await expect
      .poll(async () => JSON.parse((await command('setup', '--json')).stdout))
      .toMatchObject({ added: false });
  });
});

it(
  "finds one customer's open requests among 2,000 runs in under 10 calls",
  { timeout: 400_000 },
  async ({ annotate }) => {
    const server = await startEmbeddedServer();
    const app = await serve(APP, { address: server.address });
    try {
      const inTurn = pLimit(20);
      const start = (index: number) =>
        app.client.start(asks, { data: index }, { labels: { customer: `c${index % 40}` } });
      await Promise.all(Array.from({ length: 2_000 }, (_, index) => inTurn(start, index)));
      const requests = () => app.client.requests({ labels: { customer: 'c39' } });
      await expect.poll(requests, { timeout: 300_000, interval: 1_000 }).toHaveLength(50);

      let calls = 0;
      const connection = await Connection.connect({
        address: server.address,
        interceptors: [(options, next) => (calls++, next(options) as never)],
      });
      const fresh = new AgentClient({ client: new Client({ connection }), taskQueue: app.taskQueue });
      calls = 0;
      const found = await fresh.requests({ labels: { customer: 'c39' } }).finally(() => connection.close());
      expect(found.map(({ data }) => Number(data) % 40)).toEqual(Array(50).fill(39));
      await annotate(`${calls} calls`);
      expect(calls).toBeGreaterThan(0);
      expect(calls).toBeLessThan(10);
    } finally {
      await app.close();
      await server.stop();
    }
  },
);

it('starts, publishes and lists untaken events from the command line', async () => {
  const app = await serveForTest(APP);
  const command = (...words: string[]) => polder([...words, '--app', APP], { env: onSuiteServer(app.taskQueue) });
  const id = randomUUID();
  expect(await command('publish', 'settled', id, '{"n":"one"}')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('InvalidInput'),
  });
  expect((await command('publish', 'setled', id, '1')).stderr).toContain('Did you mean "settled"?');
  expect(await command('publish', 'settled', id, '{"n":3}', '--id', 'e1')).toMatchObject({ code: 0 });
  expect((await command('untaken', 'settled', id)).stdout).toMatch(/^settled .* e1 .*\{"n":3\}/m);

  const run = [
    'run',
    'waitsOnce',
    'null',
    '--id',
    id,
    '--join',
    '--label',
    'a=b=c',
    '--caller',
    'ann',
    '--storage',
    '{"k":1}',
  ];
  for (let again = 0; again < 2; again++) expect(await command(...run)).toMatchObject({ code: 0, stdout: '3\n' });
  expect(await app.client.get(id).inspect()).toMatchObject({ caller: 'ann', labels: { a: 'b=c' } });
  expect(await app.client.get(id).storage()).toEqual({ k: 1 });
  expect((await command('usage', '--since', '2026-02-31')).stderr).toContain('must be a date');
  expect((await command('run', 'looksDeep', 'null')).stderr).toContain('The --caller is missing');
});
