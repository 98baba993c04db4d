import {
  agent,
  node,
  parallel,
  singleRunStrategy,
  strategy,
  subAgent,
  subgraphWithTask,
  user,
  type Node,
} from 'polder';
import { z } from 'zod';
import { pay } from './tools.js';

const input = z.string();
const model = 'deepseek/priced';

const ask = (name: string) =>
  node(name, async (text: string, { llm }) => {
    llm.appendPrompt(user(text));
    await llm.requestLLM();
    return text;
  });

/** Repeats a step until a limit ends the run. */
const forever = (step: Node<string, string>) =>
  strategy<string, string>('forever', ({ nodeStart, nodeFinish, edge }) => {
    edge(nodeStart).forwardTo(step);
    edge(step)
      .onCondition((text) => text === 'enough')
      .forwardTo(nodeFinish);
    edge(step).forwardTo(step);
  });

export const chat = agent({ name: 'chat', input, model, tools: [pay], strategy: singleRunStrategy() });

export const task = agent({
  name: 'task',
  input,
  model,
  strategy: subgraphWithTask('settle', {
    task: (text: string) => text,
    tools: [pay],
    output: z.object({ paid: z.number(), note: z.string().optional() }),
  }),
});

export const child = agent({ name: 'child', input, model, strategy: ask('inChild') });

const round = parallel('round', [ask('left'), ask('right')]).selectByIndex(() => 0);
const children = parallel('children', [subAgent(child), ask('own')]).selectByIndex(() => 0);

export const fiveCalls = agent({
  name: 'fiveCalls',
  input,
  model,
  budget: { modelCalls: 5 },
  strategy: forever(round),
});
export const fewTokens = agent({ name: 'fewTokens', input, model, budget: { tokens: 400 }, strategy: forever(round) });
export const lowCost = agent({ name: 'lowCost', input, model, budget: { cost: 4 }, strategy: forever(round) });
export const family = agent({ name: 'family', input, model, budget: { modelCalls: 3 }, strategy: forever(children) });
export const hurried = agent({
  name: 'hurried',
  input,
  model,
  timeout: '3s',
  maxIterations: 10_000,
  strategy: forever(round),
});
