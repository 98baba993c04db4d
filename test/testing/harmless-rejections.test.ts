import { node } from 'polder';
import { expect, it } from 'vitest';
import { runNode } from '../support/graphs.js';

// Vitest fails the run for a rejection that nothing has handled.
it('a run in memory can time out while a node has yet to await a promise of its own', async () => {
  const two = node('two', async (_: null, ctx) => {
    const nap = async () => void (await ctx.sleep('1 day'));
    const [one, other] = [nap(), nap()];
    await one;
    await other;
  });
  await expect(runNode(two, null, { settings: { timeout: '1 hour' } })).rejects.toMatchObject({ code: 'TimedOut' });
});
