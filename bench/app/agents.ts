import { workflowInfo } from '@temporalio/workflow';
import {
  agent,
  node,
  nodeLLMRequest,
  parallelMap,
  singleRunStrategy,
  singleRunStrategyWithHistoryCompression,
  strategy,
  unwrap,
} from 'polder';
import { z } from 'zod';
import { book, fetchLocally, fetchPage, fetchSlowly, pay } from './tools.js';

const looping = { input: z.string(), model: 'openai-chat/bench', tools: [fetchPage], maxIterations: 1e9 } as const;

export const loop = agent({ name: 'loop', ...looping, strategy: singleRunStrategy() });

export const localLoop = agent({ name: 'localLoop', ...looping, tools: [fetchLocally], strategy: singleRunStrategy() });

export const slowLoop = agent({ name: 'slowLoop', ...looping, tools: [fetchSlowly], strategy: singleRunStrategy() });

export const compressed = agent({
  name: 'compressed',
  ...looping,
  strategy: singleRunStrategyWithHistoryCompression({ isHistoryTooBig: (prompt) => prompt.length > 40 }),
});

export const fanOut = agent({
  name: 'fanOut',
  input: z.array(z.string()),
  model: looping.model,
  strategy: parallelMap(
    'fanOut',
    nodeLLMRequest('ask').transform(({ text }) => text),
  ).collect(),
});

const summarize = node('summarize', async (page: { turn: number; bytes: number }, ctx) => {
  return `Page ${page.turn} has ${unwrap(await ctx.callTool(fetchPage, page)).length} characters.`;
});

export const map = agent({
  name: 'map',
  input: z.array(z.object({ turn: z.number(), bytes: z.number() })),
  strategy: parallelMap('map', summarize).collect(),
});

const Countdown = z.object({ nodes: z.number(), async: z.boolean() });

/** Gives the milliseconds that its nodes took, by the worker's clock. */
export const pure = agent({
  name: 'pure',
  input: Countdown,
  maxIterations: 1e9,
  strategy: strategy<z.infer<typeof Countdown>, number>('pure', ({ nodeStart, nodeFinish, edge, chain }) => {
    type Count = { left: number; began: number; async: boolean };
    const now = () => workflowInfo().unsafe.now();
    const begin = node('begin', ({ nodes, async }: z.infer<typeof Countdown>) => ({
      left: nodes,
      began: now(),
      async,
    }));
    const step = node('step', (count: Count) => {
      const next = { ...count, left: count.left - 1 };
      return count.async ? Promise.resolve(next) : next;
    });
    chain(nodeStart, begin, step);
    edge(step)
      .onCondition(({ left }) => left > 0)
      .forwardTo(step);
    edge(step)
      .transformed(({ began }) => now() - began)
      .forwardTo(nodeFinish);
  }),
});

export const waits = agent({
  name: 'waits',
  ...looping,
  strategy: strategy<string, unknown>('waits', ({ nodeStart, nodeFinish, chain }) =>
    chain(
      nodeStart,
      singleRunStrategy(),
      node('wait', (_: string, ctx) => ctx.nextMessage()),
      nodeFinish,
    ),
  ),
});

const WRITES_AT_ONCE = 20;

/** Makes so many writes, half of them `once`, twenty at a time. */
export const writes = agent({
  name: 'writes',
  input: z.number(),
  maxIterations: 1e9,
  strategy: strategy<number, number>('writes', ({ nodeStart, nodeFinish, edge }) => {
    const batch = node('batch', async (left: number, ctx) => {
      const calls = Array.from({ length: WRITES_AT_ONCE }, (_, index) =>
        ctx.callTool(index % 2 === 0 ? pay : book, { invoice: left - index, payee: 'Alpen AG' }),
      );
      for (const result of await Promise.all(calls)) unwrap(result);
      return left - WRITES_AT_ONCE;
    });
    edge(nodeStart).forwardTo(batch);
    edge(batch)
      .onCondition((left) => left > 0)
      .forwardTo(batch);
    edge(batch).forwardTo(nodeFinish);
  }),
});

/** Fills the app to twenty agents, each with a schema and a graph of its own. */
const another = (name: string) =>
  agent({
    name,
    ...looping,
    input: z.object({ customer: z.string(), request: z.string(), items: z.array(z.object({ sku: z.string() })) }),
    strategy: strategy<{ request: string }, string>(name, ({ nodeStart, nodeFinish, chain }) =>
      chain(
        nodeStart,
        node('read', ({ request }: { request: string }) => request),
        singleRunStrategy(),
        nodeFinish,
      ),
    ),
  });

export const agent10 = another('agent10');
export const agent11 = another('agent11');
export const agent12 = another('agent12');
export const agent13 = another('agent13');
export const agent14 = another('agent14');
export const agent15 = another('agent15');
export const agent16 = another('agent16');
export const agent17 = another('agent17');
export const agent18 = another('agent18');
export const agent19 = another('agent19');
export const agent20 = another('agent20');
