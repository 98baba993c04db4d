import {
  agent,
  AgentError,
  createStorageKey,
  node,
  parallel,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  user,
} from 'polder';
import { z } from 'zod';
import { fetchPage, leaky, recorders } from './tools.js';

const model = 'openai-chat/test';

export const loop = agent({
  name: 'loop',
  input: z.string(),
  model,
  systemPrompt: 'Use the tools.',
  tools: [fetchPage, recorders.note, recorders.pay],
  maxIterations: 1000,
  strategy: singleRunStrategy(),
});

const shared = createStorageKey<string>('shared');
const write = (value: string) =>
  node(`write${value}`, (_: string, { storage }) => {
    storage.set(shared, value);
    return value;
  });

export const forks = agent({
  name: 'forks',
  input: z.enum(['fold', 'select']),
  strategy: strategy<string, string[]>('forks', ({ nodeStart, nodeFinish, edge, chain }) => {
    const base = write('base');
    const branches = [write('A'), write('B')];
    const folded = parallel('folded', branches).fold('', (text, output) => text + output);
    const selected = parallel('selected', branches).selectByIndex(() => 0);
    const read = node('read', (output: string, { storage }) => [
      output,
      storage.getValue(createStorageKey<string>('shared')),
    ]);
    chain(nodeStart, base);
    edge(base)
      .onCondition((_, { agentInput }) => agentInput === 'fold')
      .forwardTo(folded);
    edge(base).forwardTo(selected);
    chain(folded, read, nodeFinish);
    chain(selected, read);
  }),
});

const How = z.enum(['throw', 'own', 'stuck', 'function', 'unawaited', 'call', 'huge']);

export const fails = agent({
  name: 'fails',
  input: z.object({ how: How }),
  strategy: strategy<{ how: string }, unknown>('fails', ({ nodeStart, nodeFinish, edge, chain }) => {
    const act = node('act', async ({ how }: { how: string }, ctx): Promise<unknown> => {
      if (how === 'throw') throw new TypeError('the node broke');
      if (how === 'own') throw new AgentError('app.OutOfStock', 'none left');
      if (how === 'function') return { list: [() => 1] };
      if (how === 'call') return loop('directly');
      if (how === 'huge') return 'x'.repeat(3_000_000);
      if (how === 'stuck') return 42;
      const failing = ctx.run(
        node('early', () => Promise.reject(new Error('awaited only later'))),
        null,
      );
      await ctx.sleep(1);
      return failing;
    });
    chain(nodeStart, act);
    edge(act)
      .onCondition((value) => typeof value === 'string')
      .label('is text')
      .forwardTo(nodeFinish);
  }),
});

const Call = z.object({ ledger: z.string(), label: z.string(), ms: z.number() });
type Call = z.infer<typeof Call>;

export const slow = agent({
  name: 'slow',
  input: Call,
  strategy: node('slow', async (call: Call, ctx) => unwrap(await ctx.callTool(recorders.note, call))),
});

export const pays = agent({
  name: 'pays',
  input: Call,
  strategy: node('pays', async (call: Call, ctx) => unwrap(await ctx.callTool(recorders.pay, call))),
});

export const leaks = agent({
  name: 'leaks',
  input: z.null(),
  strategy: node('leaks', async (_: null, ctx) => unwrap(await ctx.callTool(leaky, {}))),
});

export const parent = agent({ name: 'parent', input: Call, strategy: subAgent(slow) });

export const hangs = agent({
  name: 'hangs',
  input: z.null(),
  timeout: '1s',
  strategy: node('hangs', () => new Promise<never>(() => undefined)),
});

export const streams = agent({
  name: 'streams',
  input: z.string(),
  model,
  strategy: node('streams', async (text: string, { llm }) => {
    llm.appendPrompt(user(text));
    const frames: string[] = [];
    for await (const frame of llm.requestLLMStreaming())
      frames.push(frame.type === 'textDelta' ? frame.text : `<${frame.type}>`);
    return frames;
  }),
});

export const dates = agent({
  name: 'dates',
  input: z.object({ at: z.coerce.date() }),
  strategy: node('dates', ({ at }: { at: Date }) => new Map([[at, 1n]])),
});
