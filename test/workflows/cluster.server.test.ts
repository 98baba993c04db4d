import { randomUUID } from 'node:crypto';
import type { Run } from 'polder/client';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { readSegment, serverStore } from '../../src/record/segment.js';
import { usageOfSegment } from '../../src/record/usage.js';
import { asks, chat, delegates, says, spends } from '../apps/cluster/agents.js';
import { serve } from '../support/apps.js';
import { collect, ofType, replyAfter, waitingFor } from '../support/people.js';

const APP = 'test/apps/cluster';
const model = scriptedModel(({ prompt }) => `Secret ${JSON.stringify(prompt.at(-1))}`);

let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model })));
afterAll(() => app.close());

describe('the memo that a listing stores', () => {
  const memoOf = async (run: Run<unknown>) => JSON.stringify((await run.handle.describe()).memo);

  it.each([10, 70_000])('holds no reply of %i characters, which events and a replay still have', async (length) => {
    const { run, ...sent } = await app.client.send(chat, 'x'.repeat(length), { id: randomUUID() });
    expect(await replyAfter(run, sent)).toContain('x'.repeat(length));
    await expect.poll(() => memoOf(run)).toContain('waiting');
    expect(await memoOf(run)).toMatch(/^(?!.*Secret).{0,200}$/);

    await run.cancel();
    await run.result().catch(() => undefined);
    expect(ofType(await collect(run.events()), 'reply')).toHaveLength(1);
    expect(await run.replay({ app: APP })).toMatchObject({ verdict: 'same' });
  });

  it('leaves a large usage by node to the history', async () => {
    const run = await app.client.start(spends, 'Go.');
    await run.result();
    expect((await memoOf(run)).length).toBeLessThan(2_000);
    const segment = await readSegment(serverStore(app.client.client), { workflowId: run.id });
    expect(Object.keys(usageOfSegment(segment!).byNode)).toEqual([expect.stringContaining('节点')]);
    await expect.poll(() => app.client.list({ agent: 'spends' })).toMatchObject([{ usage: { modelCalls: 1 } }]);
  });
});

describe('a priority', () => {
  const priority = { priorityKey: 1, fairnessKey: 'tenant-7', fairnessWeight: 2 };

  it('is that of a run from start or send, and of its sub-agent', async () => {
    const started = await app.client.start(delegates, 'Go.', { priority });
    const { run: sent } = await app.client.send(chat, 'Hello.', { id: randomUUID(), priority });
    const [{ workflowId }] = ofType(await collect(started.events()), 'subAgent') as [never];
    for (const run of [started, sent, app.client.get(workflowId)])
      expect((await run.handle.describe()).priority).toEqual(priority);
  });

  it.each([
    1,
    null,
    { priorityKey: 1.5 },
    { priorityKey: -1 },
    { fairnessKey: '键'.repeat(22) },
    { fairnessWeight: NaN },
    { key: 1 },
  ])('is refused if it is %j', async (wrong) => {
    const refusal = { code: 'InvalidInput', message: expect.stringContaining('The option priority') };
    await expect(app.client.start(says, 'Go.', { priority: wrong as never })).rejects.toMatchObject(refusal);
    await expect(app.client.send(chat, 'Hi.', { id: 'x', priority: wrong as never })).rejects.toMatchObject(refusal);
  });
});

it("answers Temporal's query for the call stack with the node, and the line at which it waits", async () => {
  const run = await app.client.start(asks, 'Well?');
  await waitingFor(run);
  expect(await run.handle.query('__stack_trace')).toMatch(/^Node asks\n\s+at .*cluster\/agents\.ts:\d+/);
  expect(await run.handle.query('__enhanced_stack_trace')).toMatchObject({
    stacks: [{ locations: [{ file_path: expect.stringContaining('agents.ts') }] }],
  });
});
