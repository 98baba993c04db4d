import { node, singleRunStrategy, type HumanRequest, tool } from 'polder';
import { z } from 'zod';
import { runInMemory, scriptedModel } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { twoRefunds } from '../../apps/ledger/agents.js';
import { check, mail, refund } from '../../apps/ledger/tools.js';
import { modelThatCalls, RUN, world } from './support.js';

const deny = () => ({ action: 'deny' as const });
const nine = Array.from({ length: 9 }, () => 'refund 100');

describe('a rule that sees earlier calls', () => {
  it.each([
    ['one reply', [nine], false],
    ['nine replies', nine.map((call) => [call]), false],
    ['nine segments', nine.map((call) => [call]), true],
  ])('lets through no more than its limit, of 900 split over %s', async (_, replies, alwaysContinueAsNew) => {
    const { outside, run } = world();
    const model = modelThatCalls(...replies);
    const { output } = await run(singleRunStrategy(), { model, answer: deny, alwaysContinueAsNew }, [refund]);
    expect(outside.effects).toEqual(['refund 100', 'refund 100']);
    expect(output).toBe(`ok,ok${',ToolDenied'.repeat(7)}`);
  });

  it('sees the calls of a sub-agent that runs beside its own', async () => {
    const { outside, dependencies } = world();
    const asked: HumanRequest[] = [];
    const answer = (request: HumanRequest) => {
      asked.push(request);
      return { action: 'approve' as const };
    };
    await runInMemory(twoRefunds, RUN, { dependencies, answer });
    expect([asked.length, outside.effects.length]).toEqual([1, 2]);
  });

  it('sees them as the tool does, so that a refused amount offsets nothing', async () => {
    const paid: number[] = [];
    const credit = tool({
      name: 'credit',
      description: 'Credits.',
      input: z.object({ amount: z.number().positive().default(200) }),
      effect: 'once',
      needsApproval: ({ amount }, { earlier }) =>
        earlier.reduce((sum, { args }) => sum + (args as { amount: number }).amount, amount) > 250,
      execute: ({ amount }) => paid.push(amount),
    });
    const toolCalls = [{ amount: -10_000 }, {}, { amount: 100 }].map((args) => ({ name: 'credit', args }));
    await world().run(singleRunStrategy(), { model: scriptedModel([{ toolCalls }, 'Done.']), answer: deny }, [credit]);
    expect(paid).toEqual([200]);
  });

  it('always asks for a read, which the ledger does not hold', async () => {
    const peek = tool({
      name: 'peek',
      description: 'Reads.',
      input: z.object({}),
      effect: 'read',
      needsApproval: (_args, { earlier }) => earlier.length > 3,
      execute: () => 'secret',
    });
    const { output } = await world().run(singleRunStrategy(), { model: modelThatCalls(['peek']), answer: deny }, [
      peek,
    ]);
    expect(output).toBe('ToolDenied');
  });

  it('asks about every call once there are more than it is shown', async () => {
    const { outside, run } = world();
    const many = node('many', async (_: string, ctx) => {
      for (let count = 0; count < 260; count++) await ctx.callTool(refund, { run: RUN, amount: 0 });
    });
    await run(many, { answer: deny });
    expect(outside.effects).toHaveLength(251);
  });
});

it('the graph and the ledger know who answered', async () => {
  const asking = node('asking', async (_: string, ctx) => {
    const results = [await ctx.callTool(refund, { run: RUN, amount: 500 }), await ctx.askHuman({ question: 'Why?' })];
    return results.map(ctx.answeredBy);
  });
  const { output, ledger } = await world().run(asking, {
    answer: ({ kind }) =>
      kind === 'approval' ? { action: 'approve', by: 'ann' } : { action: 'answer', value: 'So.', by: 'bob' },
  });
  expect([output, ledger[0]?.approvedBy]).toEqual([['ann', 'bob'], 'ann']);
});

it("a reply's writes wait behind an approval, and its reads do not", async () => {
  const { outside, run } = world();
  const hasRead = new Promise((resolve) => (outside.before.check = resolve));
  const answer = async () => {
    await hasRead;
    return { action: 'approve' as const };
  };
  const model = modelThatCalls(['refund 500', 'mail', 'check']);
  await run(singleRunStrategy(), { model, answer }, [refund, mail, check]);
  expect(outside.effects).toEqual(['refund 500', 'mail 0']);
});
