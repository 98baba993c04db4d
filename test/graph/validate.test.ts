import { node, parallel, strategy, type GraphBuilder } from 'polder';
import { describe, expect, it } from 'vitest';
import { runNode, sequence } from '../support/graphs.js';

let ran = false;
const step = (name: string) => node(name, (text: string) => ((ran = true), text));
const [a, b, c] = [step('a'), step('b'), step('c')];

async function refusal(build: (graph: GraphBuilder<string, string>) => void) {
  ran = false;
  const error = await runNode(strategy('g', build), '').catch((thrown) => thrown);
  expect({ code: error.code, ran }).toEqual({ code: 'InvalidGraph', ran: false });
  return error.message as string;
}

describe('a structural mistake is refused before any node runs', () => {
  it('an unreachable finish', async () => {
    expect(await refusal(({ nodeStart, chain }) => chain(nodeStart, a, b, a))).toContain(
      'g: nodeFinish is unreachable',
    );
  });

  it('a cycle of orphans', async () => {
    const message = await refusal(({ nodeStart, nodeFinish, chain }) => {
      chain(nodeStart, a, nodeFinish);
      chain(b, c, b);
    });
    expect(message).toMatch(/"b" is an orphan[^]*"c" is an orphan/);
  });

  it('a loop with no way out', async () => {
    const message = await refusal(({ nodeStart, nodeFinish, edge, chain }) => {
      edge(nodeStart).onCondition(Boolean).forwardTo(a);
      chain(nodeStart, nodeFinish);
      chain(a, b, a);
    });
    expect(message).toContain('"a" is a dead end: no path from it reaches nodeFinish');
  });

  it('a node and its own transform, which share a name', async () => {
    const message = await refusal(({ nodeStart, nodeFinish, chain }) =>
      chain(nodeStart, a, a.transform(String), nodeFinish),
    );
    expect(message).toContain('two nodes are called "a"');
  });

  it('a build function that throws, or a parallel with no merge', async () => {
    const message = await refusal(({ nodeStart, edge }) => edge(nodeStart).forwardTo(parallel('p', [a]) as never));
    expect(message).toContain('A parallel has no merge');
  });

  it('all at once, with the path of each graph', async () => {
    const inner = strategy<string, string>('inner', ({ nodeStart, nodeFinish, edge, chain }) => {
      edge(nodeStart).transformed(String).forwardTo(a);
      edge(nodeStart).onCondition(Boolean).forwardTo(b);
      edge(a).onCondition(Boolean).label('forgotten');
      chain(a, step('a'), nodeFinish);
    });
    const message = await refusal(({ nodeStart, nodeFinish, chain }) => {
      chain(
        nodeStart,
        parallel('fork', [inner], { concurrency: 0 }).selectByIndex(() => 0),
        nodeFinish,
      );
      chain(c, nodeFinish);
    });
    expect(message.split('\n').map((line) => line.split('. ')[0]!.trim())).toEqual([
      'Agent "test" has 6 mistakes:',
      '- g: "c" is an orphan: no path from nodeStart reaches it',
      '- g/fork: Its concurrency is 0',
      '- g/fork/inner: An edge from "a" is never given a target',
      '- g/fork/inner: Duplicate name: two nodes are called "a"',
      '- g/fork/inner: "b" is a dead end: no edge leaves it',
      '- g/fork/inner: The edge from "nodeStart" to "b" is shadowed by the unconditional one to "a"',
    ]);
  });
});

it('lets one node stand in several graphs, and one edge draft go to several targets', async () => {
  const routed = strategy<string, string>('routed', ({ nodeStart, nodeFinish, edge }) => {
    const trimmed = edge(nodeStart).transformed((text) => text.trim());
    trimmed.onCondition((text) => text === '').forwardTo(nodeFinish);
    trimmed.forwardTo(a);
    edge(a).forwardTo(nodeFinish);
  });
  const { output, path } = await runNode(sequence('outer', a, routed), ' x ');
  expect({ output, path }).toEqual({ output: 'x', path: ['outer/a', 'outer/routed', 'outer/routed/a'] });
});
