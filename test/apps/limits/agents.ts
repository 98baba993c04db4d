import { workflowInfo } from '@temporalio/workflow';
import { agent, createStorageKey, node, parallelMap, singleRunStrategy, strategy, unwrap, type Context } from 'polder';
import { z } from 'zod';
import { charge, reserve, ship, tools } from './tools.js';

const model = 'demo/limits';
const maxIterations = 1e9;

export const loop = agent({
  name: 'loop',
  input: z.string(),
  model,
  tools: [tools.work],
  maxIterations,
  strategy: singleRunStrategy(),
});

const Calls = z.object({
  tool: z.enum(['work', 'local', 'gated']).default('work'),
  count: z.number().default(1),
  together: z.boolean().default(true),
  argumentBytes: z.number().default(0),
  args: z.object({ bytes: z.number(), ms: z.number(), ledger: z.string() }).partial().default({}),
});

/** Gives the length of each result, or its error code. */
export const calls = agent({
  name: 'calls',
  input: Calls,
  strategy: node('calls', async ({ tool, count, together, argumentBytes, args }: z.infer<typeof Calls>, ctx) => {
    const call = async () => {
      const result = await ctx.callTool(tools[tool], { ...args, ballast: 'x'.repeat(argumentBytes) });
      return result.ok ? result.value.length : result.error.code;
    };
    if (together) return Promise.all(Array.from({ length: count }, call));
    const results = [];
    while (results.length < count) results.push(await call());
    return results;
  }),
});

const Count = z.object({ left: z.number(), busyMs: z.number().default(0) });
type Count = z.infer<typeof Count>;

const countdown = (stepName: string) =>
  strategy<Count, string>('countdown', ({ nodeStart, nodeFinish, edge, chain }) => {
    const step = node(stepName, ({ left, busyMs }: Count) => {
      // Work that takes as long on any machine.
      if (busyMs > 0) {
        const { now } = workflowInfo().unsafe;
        for (const end = now() + busyMs; now() < end;);
      }
      return { left: left - 1, busyMs };
    });
    chain(nodeStart, step);
    edge(step)
      .onCondition(({ left }) => left > 0)
      .forwardTo(step);
    edge(step)
      .transformed(() => 'done')
      .forwardTo(nodeFinish);
  });

export const pure = agent({ name: 'pure', input: Count, maxIterations, strategy: countdown('step') });

// The long name overflows the search attribute in which the SDK lists patches.
const inner = countdown('step'.repeat(300));
export const pureInside = agent({
  name: 'pureInside',
  input: Count,
  maxIterations,
  strategy: node('outer', (count: Count, ctx) => ctx.run(inner, count)),
});

export const emits = agent({
  name: 'emits',
  input: z.object({ count: z.number(), outputBytes: z.number() }),
  strategy: node('emits', ({ count, outputBytes }: { count: number; outputBytes: number }, ctx) => {
    for (let index = 0; index < count; index++) ctx.emit('part', { index, text: 'x'.repeat(150_000) });
    return 'y'.repeat(outputBytes);
  }),
});

const summarize = node('summarize', async ({ index, bytes }: { index: number; bytes: number }, ctx) => {
  return `${index}: ${unwrap(await ctx.callTool(tools.work, { bytes })).length}`;
});

export const map = agent({
  name: 'map',
  input: z.array(z.object({ index: z.number(), bytes: z.number() })),
  strategy: parallelMap('map', summarize).collect(),
});

const sleeper = node('sleeper', (ms: number, ctx) => ctx.callTool(tools.work, { ms }));

export const wideMap = agent({
  name: 'wideMap',
  input: z.array(z.number()),
  strategy: parallelMap('wideMap', sleeper, { concurrency: 5_000 }).collect(),
});

const kept = createStorageKey<string>('kept');
/** Quotes, escapes and surrogate pairs, so that chunks are cut inside them. */
const AWKWARD = '"\\\u0001😀é';

/** Stores a large value, and tells in the next node whether the value is intact. */
export const keeps = agent({
  name: 'keeps',
  input: z.number(),
  strategy: strategy<number, unknown>('keeps', ({ nodeStart, nodeFinish, chain }) => {
    const store = node('store', (repeats: number, { storage }) => {
      storage.set(kept, AWKWARD.repeat(repeats));
      return repeats;
    });
    const check = node('check', (repeats: number, { storage }) => storage.getValue(kept) === AWKWARD.repeat(repeats));
    chain(nodeStart, store, check, nodeFinish);
  }),
});

const ask = async (_: unknown, ctx: Context) => unwrap(await ctx.askHuman({ question: 'Go on?' }));

export const asksTwice = agent({
  name: 'asksTwice',
  input: z.null(),
  strategy: strategy<null, string>('asksTwice', ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, node('first', ask), node('second', ask), nodeFinish),
  ),
});

export const asksForEver = agent({
  name: 'asksForEver',
  input: z.null(),
  strategy: node('asksForEver', async (_: null, ctx) => {
    for (;;) await ask(null, ctx);
  }),
});

export const order = agent({
  name: 'order',
  input: z.string(),
  model,
  tools: [reserve, charge, ship],
  strategy: singleRunStrategy(),
});

let seenByThisModule = 0;

/** Three mistakes, none of which shows in an undisturbed run. */
export const careless = agent({
  name: 'careless',
  input: z.null(),
  strategy: strategy<null, number>('careless', ({ nodeStart, nodeFinish, chain }) => {
    const buy = node('buy', async (_: null, ctx) => {
      seenByThisModule++;
      await ctx.callTool(reserve, { what: 'seat' });
      while (!(await ctx.callTool(charge, { what: 'fare' })).ok);
    });
    chain(
      nodeStart,
      buy,
      node('count', () => seenByThisModule),
      nodeFinish,
    );
  }),
});
