// A program written against release 1. It is frozen: if it needs an edit to work, Polder has broken a promise.
import { workflowInfo } from '@temporalio/workflow';
import {
  agent,
  conversationStrategy,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  user,
  withReducer,
  type AgentOptions,
  type Context,
  type Node,
} from 'polder';
import { z } from 'zod';
import { checkStock, mayGo, pay, payAtOnce, quote, reserve } from './tools.js';

const common = { input: z.string(), model: 'demo/release-1', tools: [pay, payAtOnce, checkStock] } as const;

export const clerk = agent({ name: 'clerk', ...common, strategy: singleRunStrategy() });
export const desk = agent({ name: 'desk', ...common, strategy: conversationStrategy() });
export const briefDesk = agent({ name: 'briefDesk', ...common, strategy: conversationStrategy({ idleTimeout: 1 }) });

// The other agents take an order's name. Each step adds what it did to a report, which is the output.
type Step = Node<string, string>;

const orderOf = (ctx: Context) => ctx.agentInput as string;

function step(name: string, work: (order: string, ctx: Context) => Promise<string> | string): Step {
  return node(name, async (report: string, ctx) => `${report}, ${await work(orderOf(ctx), ctx)}`);
}

function line(name: string, steps: Step[]): Step {
  return strategy<string, string>(name, ({ nodeStart, nodeFinish, edge }) => {
    steps.forEach((one, index) => edge(steps[index - 1] ?? nodeStart).forwardTo(one));
    edge(steps.at(-1) ?? nodeStart).forwardTo(nodeFinish);
  });
}

function agentOf(name: string, steps: Step[], options: Partial<AgentOptions<string, string>> = {}) {
  return agent({ name, ...common, ...options, strategy: line(name, steps) });
}

function paying(amount: number) {
  return step(`pay${amount}`, async (order, ctx) => unwrap(await ctx.callTool(pay, { order, amount })));
}

function thinking(name: string) {
  return step(name, async (_, { llm }) => {
    llm.appendPrompt(user(name));
    return (await llm.requestLLM()).text;
  });
}

function asking(name: string, timeout?: number | '30 days') {
  return step(name, async (_, ctx) => {
    const result = await ctx.askHuman({ question: `${name}?`, answer: z.int(), timeout });
    return `${name} ${result.ok ? result.value : result.error.code}`;
  });
}

const reserving = step('reserve', async (order, ctx) => unwrap(await ctx.callTool(reserve, { order })));
const checking = step('check', async (order, ctx) => unwrap(await ctx.callTool(checkStock, { order })));
const rating = asking('rating');

export const survey = agentOf(
  'survey',
  [asking('age'), asking('income'), asking('reflex', 1), asking('rating', '30 days')],
  {
    timeout: '60 days',
  },
);

const hoard = createStorageKey<string>('hoard');
/** Just too much for the arguments of continue-as-new. */
const largeText = () => 'polder '.repeat(72_000);

export const hoarder = agentOf('hoarder', [
  step('store', (_, { storage }) => {
    storage.set(hoard, largeText());
    return 'stored';
  }),
  // One node takes the text out and asks, so that the history holds the chunks only once.
  step('fetch', async (_, ctx) => {
    const state = ctx.storage.remove(hoard) === largeText() ? 'intact' : 'damaged';
    return ctx.run(rating, state);
  }),
]);

export const streamer = agentOf(
  'streamer',
  [
    paying(10),
    step('stream', async (order, { llm }) => {
      llm.appendPrompt(user(order));
      let text = '';
      for await (const frame of llm.requestLLMStreaming()) {
        if (frame.type === 'restart') text = '';
        if (frame.type === 'textDelta') text += frame.text;
      }
      return text;
    }),
  ],
  { model: 'halting/release-1', tools: [] },
);

export const sleeper = agentOf('sleeper', [
  paying(10),
  // Naps, because one sleep would either outlast the test or end before the upgrade on a slow machine.
  step('sleep', async (order, ctx) => {
    do await ctx.sleep('5s');
    while (!unwrap(await ctx.callTool(mayGo, { order })));
    return 'slept';
  }),
  paying(20),
]);

/** More than the 1.5 s after which a run pauses before its next node. */
const BUSY_MS = 1_600;

export const cruncher = agentOf('cruncher', [
  step('crunch', () => {
    // A replay must pause where the history says, however quick it is.
    const { isReplaying, now } = workflowInfo().unsafe;
    const end = now() + (isReplaying ? 0 : BUSY_MS);
    while (now() < end);
    return 'crunched';
  }),
  paying(10),
  rating,
]);

export const smallPayer = agentOf('smallPayer', [thinking('small'), paying(10)]);
export const largePayer = agentOf('largePayer', [thinking('large'), paying(20), paying(200)]);

function delegating(name: string, child: typeof smallPayer) {
  const childNode = subAgent(child);
  return step(name, async (order, ctx) => `(${await ctx.run(childNode, order)})`);
}

export const manager = agentOf('manager', [delegating('first', smallPayer), delegating('second', largePayer)]);

// The check starts first and fails last, so a resume goes back to before the other branch's calls.
const checkBesidePayment = parallel('both', [checking, line('buy', [paying(10), reserving])]).fold(
  '',
  (joined, report) => `${joined}(${report})`,
);

export const shipper = agentOf('shipper', [thinking('plan'), checkBesidePayment, rating]);
export const buyer = agentOf('buyer', [thinking('plan'), paying(200), reserving, rating]);
export const waiter = agentOf('waiter', [paying(10), checking, paying(20)]);
export const thrifty = agentOf('thrifty', [thinking('one'), thinking('two'), rating], { budget: { modelCalls: 1 } });

export const haggler = agentOf('haggler', [
  step('haggle', async (order, ctx) => {
    const amount = unwrap(await ctx.callTool(quote, { order }));
    return unwrap(await ctx.callTool(pay, { order, amount }));
  }),
  rating,
]);

const total = createStorageKey<number>('total');

const payWage = node('payWage', async (amount: number, ctx) => {
  ctx.storage.set(total, amount);
  return unwrap(await ctx.callTool(pay, { order: orderOf(ctx), amount }));
});

export const payroll = agent({
  name: 'payroll',
  ...common,
  strategy: strategy<string, string>('payroll', ({ nodeStart, nodeFinish, edge }) => {
    const wages = parallelMap('wages', payWage, { concurrency: 1 }).collect({
      keep: [withReducer(total, (sum, amount) => sum + amount)],
    });
    edge(nodeStart)
      .transformed(() => [10, 20, 200, 30])
      .forwardTo(wages);
    edge(wages)
      .transformed((receipts, { storage }) => `${receipts.join(', ')}, total ${storage.getValue(total)}`)
      .forwardTo(nodeFinish);
  }),
});

/** More than one workflow task can issue. */
const checkingWidely = step('checkWidely', async (order, ctx) => {
  const args = { order, padding: 'x'.repeat(10_000) };
  return `checked ${(await Promise.all(Array.from({ length: 190 }, () => ctx.callTool(checkStock, args)))).length}`;
});
export const stocktaker = agentOf('stocktaker', [checkingWidely, rating]);
export const auditor = agentOf('auditor', [subAgent(stocktaker)]);
