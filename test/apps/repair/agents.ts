// Runs that need a person's repair. Each agent's input is the name of its world outside.
import {
  agent,
  createStorageKey,
  node,
  parallel,
  parallelMap,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  user,
  type AnyNode,
  type Context,
  type Node,
} from 'polder';
import { z } from 'zod';
import { look, pay } from './tools.js';

const rate = createStorageKey('rate', z.number().positive());
const due = createStorageKey('due', z.date());

const runOf = (ctx: Context) => ctx.agentInput as string;

function line(name: string, ...steps: AnyNode[]) {
  return strategy<string, string>(name, ({ nodeStart, nodeFinish, chain }) => {
    (chain as (...nodes: unknown[]) => void)(nodeStart, ...steps, nodeFinish);
  });
}

function agentOf(name: string, steps: Node<string, unknown>) {
  return agent({ name, input: z.string(), model: 'test/model', maxIterations: 1000, tools: [look], strategy: steps });
}

const begin = node('begin', (_: unknown, ctx) => runOf(ctx));
const paying = node('paying', async (_: unknown, ctx) => {
  return unwrap(await ctx.callTool(pay, { run: runOf(ctx), amount: 10 })).reference;
});
const looking = node('looking', async (given: unknown, ctx) => {
  const { price } = unwrap(await ctx.callTool(look, { run: runOf(ctx), amount: 1 }));
  return `${String(given)} at ${price}`;
});
/** Nothing has stored a rate. */
const book = node('book', (_: unknown, { storage }) => `booked ${storage.getValue(rate)}`);

export const booker = agentOf('booker', line('booker', paying, book, looking));
export const manager = agentOf('manager', line('manager', looking, begin, subAgent(booker)));
export const payer = agentOf('payer', line('payer', paying, looking));

/** Only the second item needs a rate, and no item makes a call. */
const item = node('item', (index: number, { storage }) =>
  index === 1 ? storage.getValue(rate) : (storage.get(rate) ?? 0),
);
export const mapper = agentOf(
  'mapper',
  line(
    'mapper',
    node('list', () => [0, 1, 2]),
    parallelMap('items', item).collect(),
  ),
);

export const router = agentOf(
  'router',
  strategy<string, string>('router', ({ nodeStart, nodeFinish, edge, chain }) => {
    const choose = node('choose', () => 'routed');
    chain(nodeStart, paying, choose);
    edge(choose)
      .onCondition((_, { storage }) => storage.has(rate))
      .forwardTo(nodeFinish);
  }),
);

/** It fails after more nodes than the journal lists. */
export const counter = agentOf(
  'counter',
  strategy<string, number>('counter', ({ nodeStart, nodeFinish, edge, chain }) => {
    const zero = node('zero', () => 0);
    const count = node('count', (done: number, { storage }) =>
      done === 250 ? done * storage.getValue(rate) : done + (storage.get(rate) ?? 1),
    );
    chain(nodeStart, zero, count);
    edge(count)
      .onCondition((done) => done <= 250)
      .forwardTo(count);
    edge(count).forwardTo(nodeFinish);
  }),
);

const nap = node('nap', async (_: unknown, ctx) => {
  if (!ctx.storage.has(rate)) await ctx.askHuman({ question: 'Anybody?' });
  return `woke at ${ctx.storage.getValue(rate)}`;
});
const quick = node('quick', (_: unknown, { storage }) => `saw ${storage.get(rate)}`);
export const sleeper = agentOf('sleeper', parallel('both', [quick, line('slow', begin, nap)]).collect());

/** It pays what the rate says, and then fails in the same node. */
export const converter = agentOf(
  'converter',
  node('convert', async (run: string, ctx) => {
    unwrap(await ctx.callTool(pay, { run, amount: 10 * (ctx.storage.get(rate) ?? 1) }));
    return ctx.storage.getValue(due).getUTCFullYear();
  }),
);

export const twice = agentOf('twice', line('twice', looking, line('again', looking), book));

export const grader = agentOf(
  'grader',
  node('grade', async (run: string, { llm }) => {
    llm.appendPrompt(user(run));
    return unwrap(await llm.requestLLMStructured(z.object({ grade: z.int().max(5) })));
  }),
);

export const clerk = agentOf('clerk', singleRunStrategy());
