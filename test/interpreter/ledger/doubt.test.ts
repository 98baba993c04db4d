import { AgentError, node, singleRunStrategy, subAgent, agentTool, workflowTool } from 'polder';
import { scriptedModel } from 'polder/testing';
import { z } from 'zod';
import { describe, expect, it } from 'vitest';
import { agentOf, line, payer } from '../../apps/ledger/agents.js';
import { loseConnection, throwing } from '../../apps/ledger/outside.js';
import { charge, check, pay, reserve } from '../../apps/ledger/tools.js';
import { modelThatCalls, RUN, world } from './support.js';

const wrapper = workflowTool({
  name: 'wrapper',
  description: 'Pays.',
  input: z.object({}),
  execute: (_args, ctx) => ctx.callTool(pay, { run: RUN, amount: 10 }),
});

describe("a once call's ending", () => {
  it.each([
    ['it returned', () => undefined, 'ok,ok,ok', 'done'],
    ['an AgentError', throwing(new AgentError('app.Declined', 'No.')), 'app.Declined,ok,ok', 'failed'],
    ['a lost connection', loseConnection, 'OutcomeUnknown,OutcomeUnknown,OutcomeUnknown', 'unknown'],
    [
      'a client that gave up',
      throwing(new DOMException('Late.', 'TimeoutError')),
      'OutcomeUnknown,OutcomeUnknown,OutcomeUnknown',
      'unknown',
    ],
    ['a 504', throwing(new Error('504')), 'ToolFailed,OutcomeUnknown,ok', 'unknown'],
    [
      "gRPC's UNAVAILABLE",
      throwing(Object.assign(new Error('Connection dropped'), { code: 14, metadata: {} })),
      'OutcomeUnknown,OutcomeUnknown,OutcomeUnknown',
      'unknown',
    ],
  ])("decides about a model's same call and its other call: %s", async (_, firstEnding, results, status) => {
    const { outside, run } = world();
    outside.after.pay = () => outside.effects.length === 1 && firstEnding();
    const model = modelThatCalls(['pay 10'], ['pay 10'], ['pay 20']);
    const { output, ledger } = await run(singleRunStrategy(), { model }, [pay]);
    expect(output).toBe(results);
    expect(ledger[0]).toMatchObject({ id: outside.keys[0], tool: 'pay', status, args: { amount: 10 } });
    expect(ledger.map(({ id }) => id)).toEqual(outside.keys);
  });

  it('is done if the result is unusable', async () => {
    const model = modelThatCalls(['pay 10']);
    const { output, ledger } = await world().run(singleRunStrategy(), { model, tools: { pay: () => 7 } }, [pay]);
    expect([output, ledger[0]?.status]).toEqual(['InvalidOutput', 'done']);
  });

  it("does not stop a graph's own next call", async () => {
    const { outside, run } = world();
    outside.after.pay = loseConnection;
    const twice = node('twice', async (_: string, ctx) => {
      for (const amount of [1, 1]) await ctx.callTool(pay, { run: RUN, amount });
    });
    await run(twice);
    expect(outside.effects).toEqual(['pay 1', 'pay 1']);
  });

  it.each([
    ['payer', agentTool(payer)],
    ['wrapper', wrapper],
  ])('stops a model that makes the call again through the tool %s', async (name, through) => {
    const { outside, run } = world();
    outside.after.pay = loseConnection;
    await run(singleRunStrategy(), { model: modelThatCalls([name], [name]) }, [through]);
    expect(outside.effects).toEqual(['pay 10']);
  });

  it('stops the same call with an argument that the tool would not see', async () => {
    const { outside, run } = world();
    outside.after.pay = throwing(new Error('504'));
    const paying = (more: object) => ({ toolCalls: [{ name: 'pay', args: { run: RUN, amount: 10, ...more } }] });
    await run(singleRunStrategy(), { model: scriptedModel([paying({}), paying({ retry: true }), 'Sorry.']) }, [pay]);
    expect(outside.effects).toEqual(['pay 10']);
  });

  it('in one sub-agent stops the model of the next', async () => {
    const { outside, run } = world();
    outside.after.pay = loseConnection;
    const helper = subAgent(agentOf('helper', singleRunStrategy(), [pay]));
    const both = node('both', async (_: string, ctx) => [await ctx.run(helper, RUN), await ctx.run(helper, RUN)]);
    const { output } = await run(both, { model: modelThatCalls(['pay 10']) });
    expect([output, outside.effects]).toEqual([['OutcomeUnknown', 'OutcomeUnknown'], ['pay 10']]);
  });
});

describe('verify', () => {
  const model = () => modelThatCalls(['charge 10'], ['charge 10']);

  it('gives the call its result with a yes', async () => {
    const { outside, run } = world();
    outside.after.charge = loseConnection;
    const { output, ledger } = await run(singleRunStrategy(), { model: modelThatCalls(['charge 10']) }, [charge]);
    expect(output).toBe('ok');
    expect(ledger).toMatchObject([{ status: 'done', result: { reference: outside.keys[0] } }]);
  });

  it('lets a model try again with a no, after an answer of the bank', async () => {
    const { outside, run } = world();
    outside.before.charge = () => {
      outside.before = {};
      throw new Error('504');
    };
    const { output, ledger } = await run(singleRunStrategy(), { model: model() }, [charge]);
    expect([output, ledger.map(({ status }) => status)]).toEqual(['ToolFailed,ok', ['failed', 'done']]);
  });

  it('does not with a no after a lost connection, since the bank may yet finish the call', async () => {
    const { outside, run } = world();
    outside.before.charge = loseConnection;
    const { output, ledger } = await run(singleRunStrategy(), { model: model() }, [charge]);
    expect(output).toBe('OutcomeUnknown,OutcomeUnknown');
    expect(ledger).toMatchObject([{ status: 'failed', inDoubt: true }]);
  });
});

it.each([
  [undefined, 3],
  [false, 1],
])('an error with retryable: %s is tried %i times, under one key', async (retryable, attempts) => {
  const { outside, run } = world();
  outside.after.reserve = throwing(new AgentError('app.SoldOut', 'None left.', { retryable }));
  const { output } = await run(node('try', (_: string, ctx) => ctx.callTool(reserve, { run: RUN, amount: 1 })));
  expect(output).toMatchObject({ error: { code: 'app.SoldOut' } });
  expect([outside.keys.length, new Set(outside.keys).size]).toEqual([attempts, 1]);
});

describe("a model's same idempotent call keeps the key of one in doubt", () => {
  it('though later attempts were turned down', async () => {
    const { outside, run } = world();
    outside.after.reserve = () =>
      outside.keys.length === 1 ? loseConnection() : throwing(new AgentError('app.Busy', 'Later.'))();
    const model = modelThatCalls(['reserve 1'], ['reserve 1'], ['reserve 1']);
    const { ledger } = await run(singleRunStrategy(), { model }, [reserve]);
    expect([new Set(outside.keys).size, ledger.map(({ status }) => status)]).toEqual([1, ['unknown']]);
  });

  it('in another sub-agent', async () => {
    const { outside, run } = world();
    outside.after.reserve = () => outside.keys.length <= 3 && loseConnection();
    const helper = subAgent(agentOf('helper', singleRunStrategy(), [reserve]));
    const both = node('both', async (_: string, ctx) => [await ctx.run(helper, RUN), await ctx.run(helper, RUN)]);
    const { output } = await run(both, { model: modelThatCalls(['reserve 1']) });
    expect([output, new Set(outside.keys).size]).toEqual([['ToolFailed', 'ok'], 1]);
  });
});

it("ctx.ledger has a sub-agent's writes and no reads, through continue-as-new", async () => {
  const look = node('look', async (_: string, ctx) => {
    await ctx.callTool(check, { run: RUN, amount: 0 });
    return ctx.ledger;
  });
  const { output } = await world().run(line('top', subAgent(payer), look), { alwaysContinueAsNew: true });
  expect(output).toMatchObject([{ tool: 'pay', node: 'top/payer/payer/pay10', status: 'done' }]);
});
