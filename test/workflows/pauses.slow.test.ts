import { describe, expect, it } from 'vitest';
import { pure, pureInside } from '../apps/limits/agents.js';
import { servedForThisFile } from '../support/limits.js';

const { app, finish, expectToReplay } = await servedForThisFile();

describe('a loop of pure nodes', () => {
  it('adds no event', async () => {
    const [few, many] = [await finish(pure, { left: 1 }), await finish(pure, { left: 2_000 })];
    expect(many.events).toHaveLength(few.events.length);
  });

  it('outlasts the deadlock detector by continuing as new', async () => {
    const { output, histories } = await finish(pure, { left: 110, busyMs: 50 });
    expect(output).toBe('done');
    expect(histories.length).toBeGreaterThan(1);
  });

  it('outlasts it inside a function node, and replays', async () => {
    const { output, histories } = await finish(pureInside, { left: 110, busyMs: 50 });
    expect(output).toBe('done');
    await expectToReplay(histories);
  });

  it('can be cancelled', async () => {
    const run = await app.client.start(pureInside, { left: 1e8 });
    await expect.poll(async () => (await run.handle.describe()).historyLength).toBeGreaterThan(3);
    await run.cancel();
    await expect(run.result()).rejects.toMatchObject({ code: 'Cancelled' });
  });
});
