import { randomUUID } from 'node:crypto';
import { scriptedModel } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { serve, serveForTest } from '../support/apps.js';
import { APP, besidePayment, editedApp, ending, start } from './faults.js';

const model = scriptedModel(() => 'Read.');

describe('a node that never returns', () => {
  it.each([
    ['stuckAtOnce', 'top/validate', [], []],
    ['stuckInBranch', 'top/read', [], []],
    ['stuckInSaga', 'top/validate', ['pay', 'undo pay'], ['pay', 'undo pay', 'pay']],
    ['stuckAfterLocal', 'top/validate', ['hold', 'undo hold'], ['hold', 'undo hold', 'hold']],
    ['stuckBesideCleanUp', 'top/work/validate', [], []],
    ['stuckForGood', 'stubborn', ['pay'], ['pay']],
  ])('fails its own run, which is resumed after a fix: %s', async (agent, node, before, after) => {
    const worker = { taskQueue: randomUUID() };
    const app = await serve(APP, { model, worker });
    const { id, effects } = await besidePayment(app, async () => {
      const started = await start(app, agent);
      expect(await ending(started.run)).toBe(`NodeTimedOut at ${node}`);
      return started;
    }).finally(() => app.close());
    expect(effects()).toEqual(before);

    const fixed = editedApp();
    const run = (await serveForTest(fixed, { model, worker })).client.get(id);
    expect(await run.inspect()).toMatchObject({ status: 'failed', error: { code: 'NodeTimedOut', node } });
    await run.resume({ app: fixed });
    expect([await ending(run), effects()]).toEqual([false, after]);
  });
});

it('a replay ends where the code now has a node that never returns', async () => {
  const app = await serveForTest(editedApp(), { model });
  const { run } = await start(app, 'stuckInSaga');
  await run.result();
  expect(await run.replay({ app: APP })).toMatchObject({
    verdict: 'diverged',
    divergence: {
      node: 'top/validate',
      now: expect.stringMatching(/^a workflow task that fails: NodeTimedOut.*the run\.$/),
    },
  });
});

it.each([
  ['slowNodes', 'second'],
  ['slowBranches', 'each'],
])('a node has its five seconds, whatever was computed before it: %s', async (agent, output) => {
  const app = await serveForTest(APP, { model });
  expect(await besidePayment(app, async () => ending((await start(app, agent)).run))).toBe(output);
});
