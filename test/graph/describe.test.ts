import { agent, createStorageKey, describeGraph, node, parallel, strategy, subAgent, type Node } from 'polder';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { sequence } from '../teams/support.js';

const city = createStorageKey<string>('city');
const step = (name: string) => node(name, (input: unknown) => input);

const recursive: Node<number, number> = strategy('down', ({ nodeStart, nodeFinish, edge, chain }) => {
  edge(nodeStart)
    .onCondition((n) => n > 0)
    .transformed((n) => n - 1)
    .forwardTo(recursive);
  chain(nodeStart, nodeFinish);
  chain(recursive, nodeFinish);
});

it('describes an agent as plain JSON: edges, wrappers, contracts, forks and sub-agents', () => {
  const shared = node('shared', (input: unknown) => input, { reads: [city] });
  const helper = agent({ name: 'helper', input: z.unknown(), strategy: sequence('inner', step('own'), shared) });
  const main = strategy<unknown, unknown>('main', ({ nodeStart, nodeFinish, edge, chain }) => {
    const fork = parallel('fork', [subAgent(helper), shared])
      .collect()
      .attempt();
    chain(nodeStart, fork);
    edge(fork).onSuccessful().forwardTo(nodeFinish);
    edge(fork).onFailure().label('gave up').forwardTo(nodeFinish);
  });
  const described = describeGraph(agent({ name: 'outer', input: z.unknown(), strategy: main }));

  expect(described).toStrictEqual(JSON.parse(JSON.stringify(describeGraph(main))));
  expect(described.root).toEqual({ node: 0, wrappers: [] });
  expect(described.nodes).toMatchObject([
    {
      path: 'main',
      kind: 'graph',
      children: [{ node: 1, wrappers: ['attempt'] }],
      edges: [
        { from: 'nodeStart', to: 0, text: '' },
        { from: 0, to: 'nodeFinish', text: 'onSuccessful' },
        { from: 0, to: 'nodeFinish', text: 'gave up', label: 'gave up' },
      ],
    },
    { path: 'main/fork', kind: 'parallel', merge: 'collect', children: [{ node: 2 }, { node: 3 }] },
    { path: 'main/fork/helper', kind: 'subAgent', agent: 'helper', children: [{ node: 4 }] },
    { path: 'main/fork/shared', kind: 'function', contract: { reads: ['city'], writes: [] }, inSubAgent: false },
    { path: 'main/fork/helper/inner', children: [{ node: 5 }, { node: 3 }], inSubAgent: true },
    { path: 'main/fork/helper/inner/own', inSubAgent: true },
  ]);
});

it('lists a graph that contains itself once, also through a sub-agent', () => {
  expect(describeGraph(recursive).nodes).toMatchObject([{ name: 'down', children: [{ node: 0 }] }]);

  const loop: Node<unknown, unknown> = strategy('loop', (g) => g.chain(g.nodeStart, subAgent(self), g.nodeFinish));
  const self = agent({ name: 'self', input: z.unknown(), strategy: loop });
  expect(describeGraph(self).nodes).toMatchObject([{ name: 'loop' }, { name: 'self', children: [{ node: 0 }] }]);
});

it('lists a shared subgraph once, though 2^40 paths reach it', () => {
  let graph: Node<unknown, unknown> = step('leaf');
  for (let level = 0; level < 40; level++) graph = sequence('level', sequence('a', graph), sequence('b', graph));
  expect(describeGraph(graph).nodes).toHaveLength(121);
});
