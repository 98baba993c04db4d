import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ApplicationFailure, WorkflowFailedError } from '@temporalio/client';
import { AgentError } from 'polder';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { dates, fails, forks, hangs, loop, parent, slow, streams } from '../apps/core/agents.js';
import { serve } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';

const model = scriptedModel(async ({ prompt, node }, { onDelta }) => {
  if (node === 'streams') {
    onDelta({ type: 'textDelta', text: 'A false ' });
    await delay(1000);
    onDelta({ type: 'restart' });
    return 'start';
  }
  return prompt.length < 8
    ? { toolCalls: [{ name: 'fetch_page', args: { bytes: 1000 } }] }
    : `${prompt.length} messages`;
});

let app: TestApp;
beforeAll(async () => void (app = await serve('test/apps/core', { model })));
afterAll(() => app.close());

const result = async (...start: Parameters<typeof app.client.start>) => (await app.client.start(...start)).result();

describe('a run on a real server', () => {
  it('starts from a plain Temporal client, with each call an activity that has a stable id', async () => {
    const handle = await app.client.client.workflow.start('loop', {
      workflowId: randomUUID(),
      taskQueue: app.taskQueue,
      args: ['go'],
    });
    expect(await handle.result()).toBe('8 messages');
    const scheduled = (await handle.fetchHistory()).events!.flatMap(
      (event) => event.activityTaskScheduledEventAttributes ?? [],
    );
    expect(scheduled.slice(0, 4).map(({ activityType, activityId }) => `${activityType!.name} ${activityId}`)).toEqual([
      'polder.model singleRun#1/request#1:1',
      'fetch_page singleRun#1/execute#1:1',
      'polder.model singleRun#1/sendResults#1:1',
      'fetch_page singleRun#1/execute#2:1',
    ]);
  });

  it('gives the same result when it continues as new at every node', async () => {
    const args = ['go', { alwaysContinueAsNew: true }];
    const handle = await app.client.client.workflow.start(loop.name, {
      workflowId: randomUUID(),
      taskQueue: app.taskQueue,
      args,
    });
    expect(await handle.result()).toBe('8 messages');
    expect((await handle.describe()).runId).not.toBe(handle.firstExecutionRunId);
    expect((await app.client.get(handle.workflowId).status()).usage.total.modelCalls).toBe(4);
  });

  it("keeps the base's storage after a fold, and the winner's after a select, under keys equal by name", async () => {
    expect(await result(forks, 'fold')).toEqual(['AB', 'base']);
    expect(await result(forks, 'select')).toEqual(['A', 'A']);
  });

  it('carries Date, Map and bigint to and from the client', async () => {
    expect(await result(dates, { at: new Date(5) })).toEqual(new Map([[new Date(5), 1n]]));
  });

  it('voids the frames of a reply that starts again', async () => {
    expect(await result(streams, 'hi')).toEqual(['A false ', '<restart>', 'start', '<end>']);
  });
});

describe('a run that cannot go on fails, and says why', () => {
  it.each([
    ['throw', 'NodeFailed', /the node broke \(.*core\/agents\.ts:\d+\)/],
    ['own', 'app.OutOfStock', /none left/],
    ['stuck', 'StuckInNode', /output 42\. Tried: is text to "nodeFinish"/],
    ['function', 'NotSerializable', /value\.list\[0\] is a function/],
    ['call', 'InvalidGraph', /use subAgent\(loop\)/],
  ])('%s', async (how, code, message) => {
    const error = await result(fails, { how }).catch((thrown) => thrown);
    expect(error).toMatchObject({
      code,
      node: 'fails/act',
      message: expect.stringMatching(message),
      cause: { type: code },
    });
    expect([
      error instanceof AgentError,
      error instanceof WorkflowFailedError,
      error.cause instanceof ApplicationFailure,
    ]).toEqual([true, true, true]);
  });

  it('names the field of an invalid input', async () => {
    await expect(result(fails, { how: 1 })).rejects.toMatchObject({
      code: 'InvalidInput',
      message: expect.stringContaining('how:'),
    });
  });

  it('names the agents that exist', async () => {
    await expect(result('lop', '')).rejects.toThrow(/no agent "lop"\. Did you mean "loop"\? Its agents are: .*forks/);
  });

  it('does not hang on a call that fails before it is awaited', async () => {
    await expect(result(fails, { how: 'unawaited' })).rejects.toThrow(/awaited only later/);
  });

  it('does not hang on an output that Temporal would refuse', async () => {
    await expect(result(fails, { how: 'huge' })).rejects.toMatchObject({ code: 'PayloadTooLarge' });
  });

  it('times out a node that never returns', async () => {
    await expect(result(hangs, null)).rejects.toMatchObject({ code: 'TimedOut', node: 'hangs' });
  });

  it.each([slow, parent])("aborts the tool's signal when $name is cancelled", async (agent) => {
    const ledger = join(tempFolder(), 'ledger');
    const run = await app.client.start(agent, { ledger, label: 'work', ms: 600_000 });
    await expect.poll(() => readLedger(ledger)).toHaveLength(1);
    await run.cancel();
    await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
    await expect.poll(() => readLedger(ledger).at(-1)).toEqual({ label: 'work aborted' });
  });
});
