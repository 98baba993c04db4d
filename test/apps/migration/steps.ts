import { node, strategy, user, type Node } from 'polder';
import { z } from 'zod';
import { edition } from './edition.js';

export type Step = Node<string, string>;

export const isFirst = edition === 'first';
export const common = { input: z.string(), model: 'openai/gpt-test' } as const;

export function line(name: string, steps: Step[]): Step {
  return strategy<string, string>(name, ({ nodeStart, nodeFinish, edge }) => {
    steps.forEach((one, index) => edge(steps[index - 1] ?? nodeStart).forwardTo(one));
    edge(steps.at(-1) ?? nodeStart).forwardTo(nodeFinish);
  });
}

export const thinking = (name: string): Step =>
  node(name, async (order: string, { llm }) => {
    llm.appendPrompt(user(`${order}\n${name}`));
    await llm.requestLLM();
    return order;
  });

/** The waiting node under this edition's name. */
export function waiting(make: (name: string) => Step): Step {
  if (isFirst) return make('wait');
  if (edition === 'third') return make('linger').renamedFrom('hold');
  return edition === 'careless' ? make('hold') : make('hold').renamedFrom('wait');
}
