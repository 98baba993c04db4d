import { setImmediate } from 'node:timers/promises';
import { agent, node, parallel, parallelMap, subAgent, user, type Budget, type Node } from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { sequence } from '../support/graphs.js';

const ask = node('ask', async (_: unknown, { llm }) => {
  llm.appendPrompt(user('Go.'));
  return (await llm.requestLLM()).text;
});

function fanOut(branches: number, branch: Node<unknown, unknown> = ask) {
  const items = node('items', () => Array.from({ length: branches }, () => 'Go.'));
  return sequence('fan', items, parallelMap('all', branch, { concurrency: branches }).collect());
}

/** Runs it against a model whose every call uses this much, and tells how many there were, and how many at once. */
async function spend(strategy: Node<unknown, unknown>, budget: Budget, outputTokens: number, maxOutputTokens?: number) {
  const seen = { calls: 0, together: 0, now: 0 };
  const model = scriptedModel(async () => {
    seen.calls++;
    seen.together = Math.max(seen.together, ++seen.now);
    await setImmediate();
    seen.now--;
    return { text: 'Done.', usage: { inputTokens: 10, outputTokens, cost: outputTokens / 100 } };
  });
  const spender = agent({
    name: 'spender',
    input: z.any(),
    maxIterations: 500,
    params: { maxOutputTokens },
    budget,
    strategy,
  });
  const ending = await runInMemory(spender, 'Go.', { model }).then(
    ({ output }) => output,
    ({ code }) => code,
  );
  return { ...seen, ending };
}

describe('a fan-out', () => {
  it('passes a budget of tokens or cost by one call at most', async () => {
    const sizes = {
      branches: fc.integer({ min: 2, max: 40 }),
      output: fc.integer({ min: 1, max: 30_000 }),
      share: fc.integer({ min: 1, max: 300 }),
    };
    await fc.assert(
      fc.asyncProperty(fc.record({ ...sizes, isCost: fc.boolean() }), async ({ branches, output, share, isCost }) => {
        const each = isCost ? output / 100 : output + 10;
        const limit = (each * share) / 10 + each / 1_000;
        // Only a stated bound tells of a reply that is longer than the first guess.
        const bound = output > 4_000 ? output : undefined;
        const { calls } = await spend(fanOut(branches), isCost ? { cost: limit } : { tokens: limit }, output, bound);
        expect(calls).toBe(Math.min(branches, Math.ceil(limit / each)));
      }),
      { seed: 14, numRuns: 60 },
    );
  });

  it.each([
    ['no call before it', fanOut(20), { tokens: 200_000 }, undefined],
    ['a bound on its replies', fanOut(20), { tokens: 25_000 }, 200],
    ['a call before it', sequence('top', ask, fanOut(20)), { tokens: 25_000 }, undefined],
    ['a known price', sequence('top', ask, fanOut(20)), { cost: 250 }, undefined],
  ])('that plainly fits runs all at once, with %s', async (_, strategy, budget, bound) => {
    expect(await spend(strategy, budget, 90, bound)).toMatchObject({ together: 20, ending: Array(20).fill('Done.') });
  });
});

describe("a sub-agent's use", () => {
  const twice = sequence('twice', ask, sequence('again', ask));
  const researcher = (budget?: Budget) =>
    subAgent(agent({ name: 'researcher', input: z.any(), budget, strategy: twice }));

  it('of its own budget is a failure that attempt() catches', async () => {
    const { ending } = await spend(fanOut(3, researcher({ modelCalls: 1 }).attempt()), { modelCalls: 50 }, 90);
    expect(ending).toMatchObject(Array(3).fill({ ok: false, error: { code: 'BudgetExceeded' } }));
  });

  it("of its parent's budget ends the run", async () => {
    expect(await spend(fanOut(3, researcher().attempt()), { modelCalls: 3 }, 90)).toMatchObject({
      calls: 3,
      ending: 'BudgetExceeded',
    });
  });

  it('counts when it is cancelled', async () => {
    const nap = node('nap', (_: unknown, ctx) => ctx.sleep('1 day'));
    const slow = subAgent(
      agent({ name: 'slow', input: z.any(), strategy: sequence('slow', ask, nap, sequence('more', nap)) }),
    );
    const race = parallel('race', [slow, nap]).firstSuccess();
    const tries = node('tries', async (_: unknown, ctx) => {
      for (let count = 0; count < 5; count++) await ctx.run(race, 'Go.');
    });
    expect(await spend(tries, { modelCalls: 3 }, 90)).toMatchObject({ calls: 3, ending: 'BudgetExceeded' });
  });
});
