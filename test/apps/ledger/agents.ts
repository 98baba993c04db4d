// Each agent's input is the name of its world outside. test/histories/release-2/ledger has runs of them.
import {
  agent,
  agentTool,
  node,
  parallel,
  parallelMap,
  saga,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  type AnyNode,
  type Node,
  type Tool,
} from 'polder';
import { z } from 'zod';
import type { Payment } from './outside.js';
import { charge, check, mail, pay, refund, reserve, wire } from './tools.js';

export function line(name: string, ...steps: AnyNode[]) {
  return strategy<string, string>(name, ({ nodeStart, nodeFinish, chain }) => {
    (chain as (...nodes: unknown[]) => void)(nodeStart, ...steps, nodeFinish);
  });
}

/** A node that makes one call, fails with it, and hands its input on. */
export function calling(tool: Tool<Payment, unknown>, amount = 0) {
  return node(`${tool.name}${amount}`, async (given: string, ctx) => {
    unwrap(await ctx.callTool(tool, { run: ctx.agentInput as string, amount }));
    return given;
  });
}

export function agentOf(name: string, steps: Node<string, unknown>, tools: Tool<never, unknown>[] = []) {
  return agent({ name, input: z.string(), model: 'test/model', maxIterations: 200, tools, strategy: steps });
}

const begin = node('begin', (run: string) => run);
const confirm = node('confirm', async (run: string, ctx) => {
  unwrap(await ctx.askHuman({ question: 'Go on?' }));
  return run;
});

export const payer = agentOf('payer', line('payer', calling(pay, 10)));
export const charger = agentOf('charger', line('charger', calling(charge, 5)));
export const refunder = agentOf('refunder', line('refunder', calling(refund, 200)));
export const patientPayer = agentOf('patientPayer', line('patientPayer', calling(pay, 10), confirm, calling(pay, 20)));

export const clerk = agentOf('clerk', line('clerk', begin, singleRunStrategy(), calling(check)), [
  pay,
  charge,
  refund,
  reserve,
  mail,
  check,
  agentTool(payer),
]);

export const simple = agentOf('simple', line('simple', begin, calling(pay, 10), calling(check)));
export const gated = agentOf('gated', line('gated', calling(refund, 500)));
export const manager = agentOf('manager', line('manager', begin, subAgent(payer), calling(check)));
export const patientManager = agentOf('patientManager', line('patientManager', begin, subAgent(patientPayer)));

export const twoRefunds = agentOf(
  'twoRefunds',
  parallel('both', [line('one', subAgent(refunder)), line('other', subAgent(refunder))]).collect(),
);

const payWage = node('payWage', async (amount: number, ctx) => {
  const run = ctx.agentInput as string;
  unwrap(await ctx.callTool(check, { run, amount }));
  unwrap(await ctx.callTool(pay, { run, amount }));
  return amount;
});

export const payroll = agentOf(
  'payroll',
  line(
    'payroll',
    node('list', () => [1, 2, 3, 4]),
    parallelMap('wages', payWage, { concurrency: 2 }).collect(),
  ),
);

export const order = agentOf(
  'order',
  saga(line('order', calling(reserve, 1), calling(charge, 2), subAgent(payer), calling(check))),
);

export const patientOrder = agentOf('patientOrder', saga(line('order', calling(reserve, 1), subAgent(patientPayer))));

export const wireOrder = agentOf(
  'wireOrder',
  saga(line('wireOrder', calling(reserve, 1), calling(wire, 2), calling(pay, 3), calling(check))),
);

/** It goes on after a payment in doubt, and waits. */
export const doubter = agentOf(
  'doubter',
  node('doubt', async (run: string, ctx) => {
    await ctx.callTool(mail, { run, amount: 0 });
    await ctx.callTool(pay, { run, amount: 10 });
    await ctx.askHuman({ question: 'Go on?' });
    return ctx.ledger.map(({ tool, status, result, settledBy }) => ({ tool, status, result, settledBy }));
  }),
);

/** A sub-agent pays, and a model beside it pays what it likes. */
export const mixed = agentOf(
  'mixed',
  line(
    'mixed',
    begin,
    parallel('both', [subAgent(patientPayer), singleRunStrategy()]).fold('', (all, one) => all + String(one)),
    confirm,
  ),
  [pay, charge, refund],
);
