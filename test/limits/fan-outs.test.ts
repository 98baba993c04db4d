import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { MAX_PENDING_CALLS, MAX_STARTS_AT_ONCE } from '../../src/contracts/limits.js';
import { serve } from '../support/apps.js';
import { calls, wideMap } from './app/agents.js';
import { historiesOf, LIMITS_APP, refusedTasks } from './support.js';

let app: TestApp;
// Debug mode has no deadlock detector, so that these tests do not depend on the machine's speed.
beforeAll(async () => void (app = await serve(LIMITS_APP, { worker: { debugMode: true } })));
afterAll(() => app.close());

it.each([
  [calls.name, { count: 2_100, args: { ms: 600_000 } }],
  [wideMap.name, Array(2_100).fill(600_000)],
])("starts the 2,100 calls of %s in portions, and under the server's pending limit", async (agent, input) => {
  const run = await app.client.start(agent, input);
  const pending = async () => (await run.handle.describe()).raw.pendingActivities!.length;
  await expect.poll(pending, { interval: 500 }).toBe(MAX_PENDING_CALLS);
  await run.cancel();
  await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });

  const events = (await historiesOf(app, run.handle)).flat();
  const tasks = events.flatMap(({ activityTaskScheduledEventAttributes: scheduled }) =>
    scheduled ? Number(scheduled.workflowTaskCompletedEventId) : [],
  );
  expect([tasks.length, refusedTasks(events)]).toEqual([MAX_PENDING_CALLS, []]);
  expect(tasks.filter((task) => task === tasks[0])).toHaveLength(MAX_STARTS_AT_ONCE);
});

it('makes every call that it has held back', async () => {
  const count = MAX_STARTS_AT_ONCE + 20;
  expect(await (await app.client.start(calls, { count })).result()).toEqual(Array(count).fill(0));
});

it('fails a fan-out whose results would end the run, with its node', async () => {
  const run = await app.client.start(calls, { count: 32, args: { bytes: 1_700_000 } });
  await expect(run.result()).rejects.toMatchObject({ code: 'HistoryTooLarge', node: 'calls' });
});
