import {
  agent,
  conversationStrategy,
  node,
  nodeLLMRequest,
  parallelMap,
  singleRunStrategy,
  strategy,
  subAgent,
  unwrap,
  type Node,
} from 'polder';
import { z } from 'zod';
import { look, pay } from './tools.js';

const common = { input: z.string(), model: 'demo/cluster' } as const;

function inTurn(name: string, first: Node<string, string>, second = node('last', (text: string) => text)) {
  return strategy<string, string>(name, ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, first, second, nodeFinish),
  );
}

export const says = agent({ name: 'says', ...common, strategy: singleRunStrategy() });
export const chat = agent({ name: 'chat', ...common, strategy: conversationStrategy() });
export const delegates = agent({ name: 'delegates', ...common, strategy: subAgent(says) });

const lengthOfReply = nodeLLMRequest('ask').transform(({ text }) => text.length);

export const fans = agent({
  name: 'fans',
  ...common,
  input: z.array(z.string()),
  strategy: parallelMap('fans', lengthOfReply, { concurrency: 100 }).collect(),
});

/** It fails, or else it asks. */
export const asks = agent({
  name: 'asks',
  ...common,
  strategy: node('asks', async (question: string, ctx) => {
    if (question === 'fail') throw new Error('It was told to.');
    return question && unwrap(await ctx.askHuman({ question }));
  }),
});

export const asksBelow = agent({ name: 'asksBelow', ...common, strategy: subAgent(asks) });

/** 100 characters, and 300 bytes. */
const LONG_NAME = '节点'.repeat(50);

export const anAgentWhoseNameIsLongEnoughToMatter = agent({
  name: 'anAgentWhoseNameIsLongEnoughToMatter',
  ...common,
  strategy: inTurn(
    'deep',
    node(LONG_NAME, async (_: string, ctx) => {
      await ctx.sleep(1);
      unwrap(await ctx.callTool(look, {}));
      await ctx.callTool(pay, {});
      return unwrap(await ctx.askHuman({ question: 'Go on?' }));
    }),
    inTurn(`${LONG_NAME}2`, singleRunStrategy()),
  ),
});

export const middle = agent({ name: 'middle', ...common, strategy: subAgent(anAgentWhoseNameIsLongEnoughToMatter) });
export const outer = agent({ name: 'outer', ...common, strategy: subAgent(middle) });

/** Its usage by node is 90 KB. */
export const spends = agent({
  name: 'spends',
  ...common,
  strategy: inTurn(LONG_NAME.repeat(300), singleRunStrategy()),
});
