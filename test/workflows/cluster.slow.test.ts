// What a production server stores and allows, which is less than the development server does by default.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'polder/client';
import { scriptedModel } from 'polder/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import type { ModelGateway } from '../../src/models/gateway.js';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { asks, fans, outer, says } from '../apps/cluster/agents.js';
import { serveForTest } from '../support/apps.js';
import { collect, gate, ofType, textOf, waitingFor } from '../support/people.js';

const APP = 'test/apps/cluster';

async function serveUnder(setting: string, model: ModelGateway) {
  const server = await startEmbeddedServer({ settings: [setting] });
  onTestFinished(() => server.stop());
  return serveForTest(APP, { address: server.address, model });
}

it('is not terminated for the live text of 100 long Chinese replies at once', async () => {
  const [text, end] = ['汉'.repeat(30_000), gate()];
  const model: ModelGateway = {
    async complete(_request, { onDelta }) {
      onDelta({ type: 'textDelta', text });
      await end.opened;
      return { role: 'assistant', text, toolCalls: [] };
    },
  };
  const app = await serveForTest(APP, { model });
  const run = await app.client.start(fans, Array<string>(100).fill('Write.'), { alwaysLive: true });
  const watching = collect(run.events());
  const details = async () =>
    (await run.handle.describe()).raw.pendingActivities?.flatMap(
      ({ heartbeatDetails }) => heartbeatDetails?.payloads ?? [],
    );
  await expect.poll(details).toHaveLength(100);
  expect((await details())?.reduce((bytes, { data }) => bytes + data!.length, 0)).toBeLessThan(2_000_000);
  end.open();

  expect(await run.result()).toEqual(Array(100).fill(30_000));
  const deltas = ofType(await watching, 'textDelta');
  const calls = new Set(deltas.map(({ call }) => call));
  expect([...calls].map((id) => textOf(deltas.filter(({ call }) => call === id)) === text)).toEqual(
    Array(100).fill(true),
  );
});

it.each([
  ['a long run id', 'r'.repeat(250)],
  ['a Chinese one', '运'.repeat(80)],
])('keeps every id within 255 bytes, under %s', async (_what, id) => {
  const app = await serveUnder(
    'limit.maxIDLength=255',
    scriptedModel(() => 'Done.'),
  );
  const run = await app.client.start(outer, 'Go.', { id });
  const [request] = await waitingFor(run);
  const [entry] = await run.ledger();
  await run.settle(entry!.id, { happened: false });
  await run.answer(request!.id, 'Yes.');

  expect(await run.result()).toBe('Done.');
  const events = await collect(run.events());
  expect(ofType(events, 'request').map(({ request }) => request.id)).toEqual([request!.id]);
  expect(await run.ledger()).toMatchObject([{ tool: 'pay', status: 'failed', node: expect.stringContaining('节点') }]);
  expect(await run.replay({ app: APP })).toMatchObject({ verdict: 'same' });

  const innermost = app.client.get(ofType(events, 'subAgent').at(-1)!.workflowId);
  const patches = (await innermost.handle.describe()).searchAttributes.TemporalChangeVersion as string[];
  expect(patches.some((patch) => patch.includes('节点'))).toBe(true);
  expect(patches.filter((patch) => Buffer.byteLength(patch) > 255)).toEqual([]);
});

it('makes no model call twice under a limit of 50 requests a second', { timeout: 300_000 }, async () => {
  let calls = 0;
  const model: ModelGateway = {
    async complete(_request, { onDelta }) {
      calls++;
      for (let word = 0; word < 300; word++) onDelta({ type: 'textDelta', text: await delay(50, 'word ') });
      return { role: 'assistant', text: 'word '.repeat(300), toolCalls: [] };
    },
  };
  const app = await serveUnder('frontend.namespaceRPS=50', model);
  await Promise.all(Array.from({ length: 40 }, async () => (await app.client.start(says, 'Talk.')).result()));
  expect(calls).toBe(40);
});

it('waits out a rate limit on a connection that repeats nothing, and does not ask for smaller pages', async () => {
  const app = await serveUnder(
    'frontend.namespaceRPS=20',
    scriptedModel(() => 'Done.'),
  );
  const connection = await Connection.connect({ address: app.address, interceptors: [] });
  onTestFinished(() => connection.close());
  const client = new AgentClient({ client: new Client({ connection }), taskQueue: app.taskQueue });
  const pages = vi.spyOn(connection.workflowService, 'getWorkflowExecutionHistory');
  const many = <T>(count: number, work: () => Promise<T>) => Promise.all(Array.from({ length: count }, work));

  const failed = await client.start(asks, 'fail');
  await failed.result().catch(() => undefined);
  const [reports, lists, started] = await Promise.all([
    many(100, () => failed.inspect()),
    many(10, () => client.list()),
    many(5, () => client.start(asks, 'Well?', { id: randomUUID() })),
  ]);
  await Promise.all([failed.resume(), ...started.map((run) => run.cancel()), many(60, () => started[0]!.inspect())]);

  expect(reports.map(({ status }) => status)).toEqual(Array(100).fill('failed'));
  expect(lists.every((list) => list.some(({ id }) => id === failed.id))).toBe(true);
  for (const run of started) await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
  expect(pages.mock.settledResults.some(({ value }) => /rate limit/.test(String(value?.details)))).toBe(true);
  expect(pages.mock.calls.filter(([request]) => request.maximumPageSize === 1)).toEqual([]);
});
