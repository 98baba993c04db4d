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
    ['a known price', sequence('top', ask, fanOut(20)), { cost: 400 }, undefined],
  ])('that plainly fits runs all at once, with %s', async (_, strategy, budget, bound) => {
    expect(await spend(strategy, budget, 90, bound)).toMatchObject({ together: 20, ending: Array(20).fill('Done.') });
  });
});

it('a short first reply does not make long ones look cheap', async () => {
  let calls = 0;
  const model = scriptedModel(() => {
    const outputTokens = calls++ === 0 ? 5 : 4_000;
    return {
      text: 'Done.',
      usage: { inputTokens: 2_000, outputTokens, cost: (2_000 * 1.25 + outputTokens * 10) / 1e6 },
    };
  });
  const limits = { budget: { cost: 0.2 }, params: { maxOutputTokens: 4_000 } };
  const spender = agent({ name: 'spender', input: z.any(), ...limits, strategy: sequence('top', ask, fanOut(40)) });
  await expect(runInMemory(spender, 'Go.', { model })).rejects.toMatchObject({ code: 'BudgetExceeded' });
  expect(calls).toBe(6);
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

  it("passes its parent's budget by one call at most, beside others", async () => {
    const many = fanOut(20, researcher({ tokens: 100 }).attempt());
    expect(await spend(many, { tokens: 2_000 }, 990)).toMatchObject({ calls: 2, ending: 'BudgetExceeded' });
  });

  it('leaves modelCalls exact for calls that waited beside it', async () => {
    const asks = Array.from({ length: 9 }, (_, index) => sequence(`ask${index}`, ask));
    const greedy = subAgent(agent({ name: 'greedy', input: z.any(), budget: { cost: 50 }, strategy: fanOut(9) }));
    const mixed = parallel('all', [ask, greedy, ...asks]).collect();
    expect(await spend(mixed, { modelCalls: 10, cost: 10_000 }, 90)).toMatchObject({
      calls: 10,
      ending: 'BudgetExceeded',
    });
  });

  it('holds nothing while it waits to start, or has been cancelled', async () => {
    const nap = (name: string, time: '1 hour' | '9 days') => node(name, (_: unknown, ctx) => ctx.sleep(time));
    const patient = subAgent(
      agent({ name: 'patient', input: z.any(), budget: { tokens: 100 }, strategy: nap('wait', '9 days') }),
    );
    const lost = sequence('lost', parallel('race', [researcher(), nap('soon', '1 hour')]).firstSuccess(), ask);
    expect(await spend(parallel('top', [patient, lost]).firstSuccess(), { tokens: 1e6 }, 90)).toMatchObject({
      ending: 'Done.',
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
