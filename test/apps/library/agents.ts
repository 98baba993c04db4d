import { agent, agentTool, jsonItems, node, nodeLLMRequest, parallel, singleRunStrategy, subAgent, user } from 'polder';
import { z } from 'zod';

const common = { input: z.string(), model: 'demo/test' } as const;
const answer = (name: string) => nodeLLMRequest(name).transform(({ text }) => text);

export const helper = agent({ name: 'helper', ...common, strategy: answer('help') });

export const boss = agent({ name: 'boss', ...common, tools: [agentTool(helper)], strategy: singleRunStrategy() });

export const race = agent({
  name: 'race',
  ...common,
  strategy: parallel('race', [subAgent(helper), answer('quick')]).firstSuccess(),
});

export const items = agent({
  name: 'items',
  ...common,
  strategy: node('items', async (wish: string, { llm }) => {
    llm.appendPrompt(user(wish));
    const seen = [];
    for await (const frame of jsonItems(llm.requestLLMStreaming(), z.int())) {
      seen.push(frame.type === 'item' ? frame.item : 'restart');
    }
    return seen;
  }),
});
