// Edits after which a careless migration would do something twice, or lose what a person gave.
import { agent, createStorageKey, node, saga, subAgent, topic, unwrap, type Context } from 'polder';
import { z } from 'zod';
import { common, isFirst, line, thinking, waiting, type Step } from './steps.js';
import { balance, book, lookUp, pay, refund } from './tools.js';

const doing = (name: string, work: (order: string, ctx: Context) => unknown): Step =>
  node(name, async (order: string, ctx) => (await work(order, ctx), order));
const calling = (name: string, tool: typeof pay | typeof refund | typeof book, amount = 40) =>
  doing(name, async (order, ctx) => unwrap(await ctx.callTool(tool as typeof refund, { order, amount })));
const asking = (name: string) => doing(name, (_, ctx) => ctx.askHuman({ question: 'Go on?' }));
const renamed = (make: (name: string) => Step, was: string, is: string) =>
  isFirst ? make(was) : make(is).renamedFrom(was);
const agentOf = (name: string, steps: Step[]) => agent({ name, ...common, strategy: line(name, steps) });

export const ward = agentOf('ward', [waiting(asking)]);
export const warden = agent({
  name: 'warden',
  ...common,
  strategy: saga(line('warden', [calling('pay', pay), subAgent(ward)])),
});

/** The approved call moves to another node, and a second one like it takes its place. */
export const instalments = agentOf(
  'instalments',
  isFirst
    ? [calling('refund', refund), asking('wait')]
    : [calling('deposit', refund), asking('wait'), calling('refund', refund)],
);

/** Without the read, the second refund has the ordinal that the first had. */
export const twice = agentOf('twice', [
  doing('both', async (order, ctx) => {
    if (isFirst) await ctx.callTool(lookUp, { order });
    for (const amount of [7, 7]) unwrap(await ctx.callTool(refund, { order, amount }));
  }),
]);

export const swapped = agentOf(
  'swapped',
  isFirst ? [calling('pay', pay), asking('wait')] : [asking('wait'), calling('pay', pay)],
);

export const rewound = agentOf('rewound', [
  thinking('think'),
  doing('look', (order, ctx) => ctx.callTool(lookUp, { order })),
  calling('refund', refund),
  waiting(asking),
  calling('book', book),
]);

const payout = topic('payout', z.number());
const publishing = (name: string) => doing(name, (_, ctx) => ctx.publish(payout, 40));
export const teller = agentOf('teller', [
  renamed(publishing, 'tell', 'announce'),
  asking('wait'),
  calling('book', book),
]);

const fee = createStorageKey('fee', z.number());
const rounds = createStorageKey('rounds', z.number());
/** It fails in the second round, unless a person has set the fee. */
const using = (name: string) =>
  doing(name, (_, { storage }) => {
    storage.set(rounds, (storage.get(rounds) ?? 0) + 1);
    if (storage.get(rounds) === 2 && storage.get(fee) === 1) throw new Error('The fee is wrong.');
  });
const round = line('round', [
  doing('load', async (order, ctx) => (await ctx.callTool(lookUp, { order }), ctx.storage.set(fee, 1))),
  renamed(using, 'use', 'apply'),
]);
export const repaired = agentOf('repaired', [
  doing('each', async (order, ctx) => [await ctx.run(round, order), await ctx.run(round, order)]),
  waiting(asking),
  doing('book', async (order, ctx) => unwrap(await ctx.callTool(book, { order, amount: ctx.storage.getValue(fee) }))),
]);

export const checker = agentOf('checker', [
  doing('pay', async (order, ctx) => {
    const amount = isFirst ? 5 : unwrap(await ctx.callTool(balance, { order }));
    await ctx.callTool(pay, { order, amount });
  }),
  asking('wait'),
]);

export const shipper = agentOf('shipper', [
  doing('ask', async (_, ctx) => {
    if (!isFirst) await ctx.askHuman({ question: 'Pay a bonus?' });
    await ctx.askHuman({ question: 'Ship the goods?' });
  }),
]);

export const polite = agentOf('polite', [
  doing('ask', (_, ctx) => ctx.askHuman({ question: isFirst ? 'Ship it?' : 'May we ship it?' })),
]);

export const mistyped = agentOf('mistyped', [isFirst ? asking('wait') : asking('wait').renamedFrom('wiat')]);

export const aide = agentOf('aide', [thinking('help')]);
/** Later editions need neither its model call nor its sub-agent. */
export const thrifty = agentOf('thrifty', [...(isFirst ? [thinking('think'), subAgent(aide)] : []), waiting(asking)]);
