import { agent, log, node, patched, singleRunStrategy, subAgent, tool } from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { spender, thrifty } from '../apps/lifecycle/agents.js';
import { runNode } from '../support/graphs.js';

it('gives a sub-agent with no model the default that it gets alone', async () => {
  const child = agent({ name: 'child', input: z.string(), strategy: singleRunStrategy() });

  const { output } = await runNode(subAgent(child), 'Hello.', { model: scriptedModel(['Hi.']) });

  expect(output).toBe('Hi.');
});

it("takes prices from the current folder's configuration, but only for a cost budget", async () => {
  const model = scriptedModel(() => ({ text: 'Yes.', usage: { inputTokens: 1_000_000, outputTokens: 0 } }));
  const before = process.cwd();
  process.chdir('test/apps/lifecycle');
  onTestFinished(() => process.chdir(before));

  await expect(runInMemory(thrifty, null, { model })).rejects.toThrow('has used 4 of its budget.cost of 3');
  expect((await runInMemory(spender, null, { model })).usage.total.cost).toBeUndefined();
});

it('writes what a node logs to stderr', async () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());

  await runNode(
    node('warn', () => log.warn('The rate is old.', { days: 3 })),
    null,
  );

  expect(write.mock.calls.join()).toMatch(/WARN.*The rate is old\..*days/s);
});

it('leaves patched an error outside any run, such as at the top of a module', () => {
  expect(() => patched('edit')).toThrow('Workflow');
});

it("runs no real write whose stand-in is keyed by the tool's variable, and fails though the graph goes on", async () => {
  const execute = vi.fn();
  const payOut = tool({ name: 'pay_out', description: 'Pays.', input: z.object({}), effect: 'once', execute });
  const pay = node('pay', async (_: null, ctx) => (await ctx.callTool(payOut, {})).ok);

  await expect(runNode(pay, null, { tools: { payOut: () => 'paid' } })).rejects.toMatchObject({
    code: 'InvalidApp',
    message: expect.stringContaining(`has "payOut", but the tool's name is "pay_out"`) as string,
  });
  const withSpareKeys = await runNode(pay, null, { tools: { pay_out: () => 'paid', payOut: execute, other: execute } });

  expect(withSpareKeys.output).toBe(true);
  expect(execute).not.toHaveBeenCalled();
});
