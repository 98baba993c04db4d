// Each typing promise, as an inference that must hold and a mistake that must not compile.
import {
  agent,
  agentNode,
  createStorageKey,
  node,
  nodeExecuteSingleTool,
  nodeLLMRequest,
  parallel,
  parallelMap,
  saga,
  strategy,
  subAgent,
  tool,
  type Agent,
  type Node,
  type Result,
} from 'polder';
import type { AgentClient } from 'polder/client';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const size = node('size', (text: string) => text.length);
const total = createStorageKey<number>('total');

strategy<string, string>('wiring', ({ nodeStart, nodeFinish, edge, chain }) => {
  chain(nodeStart, size.transform(String), nodeFinish);
  // @ts-expect-error the graph returns a string
  edge(size).forwardTo(nodeFinish);
  // @ts-expect-error `size` takes a string
  chain(nodeStart, size, size);
  // @ts-expect-error a number has no tool calls
  edge(size).onToolCalls();
  // @ts-expect-error a number is not a result
  edge(size).onSuccessful();
  // @ts-expect-error a reply is not a string
  edge(nodeLLMRequest()).forwardTo(nodeFinish);
  // @ts-expect-error the finish is no source
  edge(nodeFinish);
  // @ts-expect-error the start is no target
  edge(nodeStart).forwardTo(nodeStart);
  // @ts-expect-error branches without a merge are no node
  edge(nodeStart).forwardTo(parallel('twice', [size, size]));

  const either = node('either', (text: string): string | number => text);
  edge(either)
    .onCondition((value) => typeof value === 'string')
    .forwardTo(nodeFinish);
});

// @ts-expect-error the key holds numbers
node('keep', (text: string, { storage }) => storage.set(total, text));
// @ts-expect-error the node's output is text
agentNode('write', { prompt: '#{input}', outputKey: total });

expectTypeOf(size.attempt()).toEqualTypeOf<Node<string, Result<number>>>();
expectTypeOf(parallelMap('sizes', size).collect()).toEqualTypeOf<Node<readonly string[], number[]>>();
expectTypeOf(parallel('sum', [size]).fold('', (text, length) => text + length)).toEqualTypeOf<Node<string, string>>();

const settings = {
  name: 'count',
  description: '',
  input: z.object({ text: z.string().default('') }),
  effect: 'read',
} as const;
const count = tool({ ...settings, execute: ({ text }) => text.length });
expectTypeOf(nodeExecuteSingleTool('count', count)).toEqualTypeOf<
  Node<{ text?: string | undefined }, Result<number>>
>();
// @ts-expect-error the result does not fit the output schema
tool({ ...settings, output: z.number(), execute: ({ text }) => text });
// @ts-expect-error the tool takes text
node('call', (_: null, ctx) => ctx.callTool(count, { text: 1 }));

const write = { ...settings, effect: 'once', execute: ({ text }: { text: string }) => text.length } as const;
tool({
  ...write,
  undo: (call) => expectTypeOf(call).toEqualTypeOf<{ args: { text: string }; result: number }>(),
  verify: ({ text }) => ({ happened: true, result: text.length }),
});
// @ts-expect-error what verify finds is the tool's result
tool({ ...write, output: z.number(), verify: () => ({ happened: true, result: 'paid' }) });
expectTypeOf(saga(size)).toEqualTypeOf<Node<string, number>>();

const measure = agent({ name: 'measure', input: z.string(), strategy: size });
expectTypeOf(measure).toEqualTypeOf<Agent<string, number>>();
expectTypeOf(subAgent(measure)).toEqualTypeOf<Node<string, number>>();
// @ts-expect-error the strategy takes a string
agent({ name: 'wrong', input: z.number(), strategy: size });
// @ts-expect-error the agent takes a string
export const start = (client: AgentClient) => client.start(measure, 1);
