import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import type { ListOptions } from '../../src/record/list-runs.js';
import { asks, asksBelow, says } from '../apps/cluster/agents.js';
import { serve } from '../support/apps.js';
import { PATIENCE } from '../support/people.js';

let app: TestApp;
const own = (name: string) => `${app.taskQueue} ${name}`;
const AWKWARD = `it's 100% 汉) OR (1=1 "so" \\`;
const REOPENED = 'reopened\n';

async function listed(options?: ListOptions) {
  return (await app.client.list(options)).map(({ id }) => id.slice(own('').length));
}

beforeAll(async () => {
  app = await serve('test/apps/cluster', { model: scriptedModel(() => 'Done.') });
  const start = (agent: typeof says, input: string, name: string) => app.client.start(agent, input, { id: own(name) });
  for (const [agent, input, name] of [
    [asks, 'fail', 'failed'],
    [asks, 'fail', AWKWARD],
    [asks, 'fail', REOPENED],
    [says, 'Go.', AWKWARD],
    [asksBelow, '', 'delegated'],
  ] as const)
    await (await start(agent, input, name)).result().catch(() => undefined);
  const resumed = await start(asks, 'Well?', 'resumed');
  await vi.waitUntil(async () => (await resumed.pending()).length === 1, PATIENCE);
  await resumed.cancel();
  await resumed.result().catch(() => undefined);
  await resumed.resume();
  await resumed.answer((await vi.waitUntil(async () => (await resumed.pending())[0], PATIENCE)).id, 'Yes.');
  await resumed.result();
  await start(asksBelow, 'Well?', REOPENED);
  for (let index = 0; index < 6; index++) await start(asks, 'Well?', `open ${index}`);
  await vi.waitUntil(async () => (await listed({ waiting: true })).length === 7, PATIENCE);
  await vi.waitUntil(
    async () => (await listed()).length === 13 && (await listed({ status: 'running' })).length === 7,
    PATIENCE,
  );
});
afterAll(() => app.close());
afterEach(() => void vi.restoreAllMocks());

const OPEN = [5, 4, 3, 2, 1, 0].map((index) => `open ${index}`);

it.each<[ListOptions, string[]]>([
  [{}, [...OPEN, REOPENED, 'resumed', 'delegated', AWKWARD, REOPENED, AWKWARD, 'failed']],
  [{ limit: 8 }, [...OPEN, REOPENED, 'resumed']],
  [{ limit: 0 }, []],
  [{ status: 'failed' }, [REOPENED, AWKWARD, 'failed']],
  [{ status: 'failed', limit: 1 }, [REOPENED]],
  [{ status: 'completed', limit: Infinity }, ['resumed', 'delegated', AWKWARD]],
  [{ status: 'cancelled' }, []],
  [{ status: 'timedOut' }, []],
  [{ agent: 'asks' }, [...OPEN, 'resumed', REOPENED, AWKWARD, 'failed']],
  [{ agent: 'asksBelow', waiting: true }, [REOPENED]],
  [{ agent: AWKWARD }, []],
])('lists every run under a reused id, and a resumed one only as it stands now, for %j', async (options, ids) => {
  expect(await listed(options)).toEqual(ids);
});

it.each<ListOptions>([{ limit: 2 }, { status: 'completed', limit: 1 }, { agent: 'says' }])(
  'has the server send few rows for %j',
  async (options) => {
    const pages = vi.spyOn(app.client.client.workflowService, 'listWorkflowExecutions');
    await listed(options);
    const rows = pages.mock.settledResults.flatMap(({ value }) => value.executions);
    expect(rows.length).toBeGreaterThan(0);
    expect(rows.length).toBeLessThanOrEqual(4);
  },
);

it('refuses a status that there is not', async () => {
  await expect(listed({ status: 'paused' as never })).rejects.toMatchObject({ code: 'InvalidInput' });
});
