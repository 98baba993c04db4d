import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { MAX_PENDING_CALLS, MAX_STARTS_AT_ONCE } from '../../src/format/limits.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';
import { calls, emits, keeps, loop, map, wideMap } from '../apps/limits/agents.js';
import { activityTypes, historiesOf, refusedTasks, servedForThisFile, startContinuing } from '../support/limits.js';

// Debug mode has no deadlock detector, so that these tests do not depend on the machine's speed.
const { app, finish, expectToReplay } = await servedForThisFile({ debugMode: true });

describe('payloads', () => {
  it('makes an oversized result an error result, after one execution', async () => {
    const ledger = join(tempFolder(), 'ledger');
    expect((await finish(calls, { args: { bytes: 3e6, ledger } })).output).toEqual(['PayloadTooLarge']);
    expect(readLedger(ledger)).toHaveLength(1);
  });

  it('does not send oversized arguments', async () => {
    const { output, events } = await finish(calls, { argumentBytes: 2e6 });
    expect([output, activityTypes(events)]).toEqual([['PayloadTooLarge'], []]);
  });

  it('passes arguments and a result that are just within the limit', async () => {
    expect((await finish(calls, { argumentBytes: 1_799_000, args: { bytes: 1_799_000 } })).output).toEqual([1_799_000]);
  });

  it('refuses oversized input in the client', async () => {
    await expect(app.client.start(loop, 'x'.repeat(3e6), { id: 'too-large' })).rejects.toMatchObject({
      code: 'PayloadTooLarge',
    });
    await expect(app.client.get('too-large').result()).rejects.toMatchObject({ code: 'UnknownRun' });
  });
});

describe('one workflow task', () => {
  it('spreads 6 MB of arguments over several', async () => {
    const { output, histories } = await finish(calls, { count: 30, argumentBytes: 200_000 });
    expect(output).toHaveLength(30);
    await expectToReplay(histories);
  });

  it('spreads 6 MB of events from one node over several, in order, before a large output', async () => {
    const { output, events } = await finish(emits, { count: 40, outputBytes: 1_700_000 });
    const emitted = events
      .flatMap((event) => event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.polder?.data ?? [])
      .flatMap((data) => JSON.parse(Buffer.from(data).toString()).journal ?? [])
      .flatMap((entry) => entry.data?.index ?? []);
    expect(emitted).toEqual([...Array(40).keys()]);
    expect(output).toHaveLength(1_700_000);
  });
});

describe('a local tool', () => {
  it('schedules no activity task', async () => {
    const { output, events } = await finish(calls, { tool: 'local', count: 3, args: { bytes: 10 } });
    expect([output, activityTypes(events)]).toEqual([[10, 10, 10], []]);
  });

  it.each([true, false])('does not overfill a task with 6 MB of results (together: %s)', async (together) => {
    const { output, histories } = await finish(calls, { tool: 'local', count: 40, together, args: { bytes: 150_000 } });
    expect(output).toEqual(Array(40).fill(150_000));
    await expectToReplay(histories);
  });

  it('has a lower limit on its result', async () => {
    expect((await finish(calls, { tool: 'local', args: { bytes: 300_000 } })).output).toEqual(['PayloadTooLarge']);
  });
});

describe('a history', () => {
  it('holds 100 turns of 4 KB in under 0.8 MB', async () => {
    const { output, run, histories } = await finish(loop, '100x4096');
    expect([output, histories.length]).toEqual(['409600', 1]);
    expect((await run.handle.describe()).historySize).toBeLessThan(800_000);
  });

  it('carries a 6 MB transcript over in chunks, and then goes on without looping', async () => {
    const { output, histories } = await finish(loop, '6x1000000');
    expect(output).toBe('6000000');
    // A slow machine pauses, and may continue once more for that.
    expect([2, 3]).toContain(histories.length);
    expect(activityTypes(histories[1]!)).toContain('polder.loadState');
  });

  it('continues as new between the items of a map, and leaves their results behind', async () => {
    const items = Array.from({ length: 50 }, (_, index) => ({ index, bytes: 200_000 }));
    const { output, histories, events } = await finish(map, items);
    expect(output).toEqual(items.map(({ index }) => `${index}: 200000`));
    expect(histories.length).toBeGreaterThan(1);
    expect(activityTypes(events)).toEqual(items.map(() => 'work'));
  });

  it('cuts state into chunks without harming it', async () => {
    expect(await (await startContinuing(app, keeps, 100_000)).result()).toBe(true);
  });

  it('fails a run whose state cannot be carried over', async () => {
    const { workflowId } = await startContinuing(app, keeps, 1_000_000);
    await expect(app.client.get(workflowId).result()).rejects.toMatchObject({ code: 'HistoryTooLarge' });
  });
});

describe('a wide fan-out', () => {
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
});
