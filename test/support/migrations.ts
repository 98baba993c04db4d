import { agent, strategy, type AgentOptions, type Node } from 'polder';
import { z } from 'zod';
import { agentDefinition } from '../../src/graph/agent-definition.js';

type Step = Node<string, string>;

export function line(name: string, steps: Step[]): Step {
  return strategy<string, string>(name, ({ nodeStart, nodeFinish, edge }) => {
    steps.forEach((one, index) => edge(steps[index - 1] ?? nodeStart).forwardTo(one));
    edge(steps.at(-1) ?? nodeStart).forwardTo(nodeFinish);
  });
}

export function agentOf(graph: Step, options: Partial<AgentOptions<string, string>> = {}) {
  return agentDefinition(agent({ name: 'top', input: z.string(), model: 'any/model', ...options, strategy: graph }));
}
