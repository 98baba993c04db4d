import { agent, strategy, type AgentOptions, type AnyNode, type Node } from 'polder';
import { runInMemory, type InMemoryOptions } from 'polder/testing';
import { z } from 'zod';

/** A graph that runs these nodes one after another. */
export function sequence(name: string, ...nodes: AnyNode[]) {
  return strategy<unknown, unknown>(name, ({ nodeStart, nodeFinish, chain }) => {
    (chain as (...steps: unknown[]) => void)(nodeStart, ...nodes, nodeFinish);
  });
}

/** Runs a node in memory as an agent's whole strategy. */
export function runNode<In, Out>(
  node: Node<In, Out>,
  input: NoInfer<In>,
  { settings, ...options }: InMemoryOptions & { settings?: Partial<AgentOptions<In, In>> } = {},
) {
  return runInMemory(agent({ name: 'test', input: z.any(), strategy: node, ...settings }), input, options);
}
