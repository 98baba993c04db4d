import { AgentError, describeGraph, node, parallel, strategy, type Failure } from 'polder';
import { describe, expect, it } from 'vitest';
import { runNode } from '../support/graphs.js';

function failAt(name: string, text: string): string {
  if (text === name) throw new AgentError('app.Refused', name);
  return text;
}
const split = node('split', (text: string) => [failAt('split', text)]).attempt();
const count = node('count', (words: string[]) => words.map((word) => failAt('count', word)).length).attempt();
const handle = node('handle', ({ message }: Failure) => `failed in ${message}`);

const graphOf = (form: 'list' | 'loop') =>
  strategy<string, string>('g', ({ nodeStart, nodeFinish, edge, chain }) => {
    chain(nodeStart, split);
    edge(split).onSuccessful().forwardTo(count);
    edge(count).onSuccessful().transformed(String).forwardTo(nodeFinish);
    if (form === 'list') edge([split, count, split]).onFailure().label('failed').forwardTo(handle);
    else for (const step of [split, count]) edge(step).onFailure().label('failed').forwardTo(handle);
    chain(handle, nodeFinish);
  });

describe('an edge from a list of nodes', () => {
  it.each([
    ['split', 'failed in split'],
    ['count', 'failed in count'],
    ['fine', '1'],
  ])('routes %s', async (input, output) => {
    expect((await runNode(graphOf('list'), input, { alwaysContinueAsNew: true })).output).toBe(output);
  });

  it('is the same as one edge from each', () => {
    expect(describeGraph(graphOf('list'))).toEqual(describeGraph(graphOf('loop')));
  });

  it('is refused if it is empty, has no target or holds no node', async () => {
    const graph = strategy<string, string>('g', ({ nodeStart, nodeFinish, edge, chain }) => {
      chain(nodeStart, nodeFinish);
      edge([]).forwardTo(nodeFinish);
      edge([split, count]).onFailure();
      edge([split, undefined as never]);
    });
    const refused = runNode(graph, '');
    for (const problem of ['an empty list', '"split" is never given', '"count" is never given', 'Expected a node']) {
      await expect(refused).rejects.toThrow(problem);
    }
  });
});

it('unlike branches are collected in declaration order', async () => {
  const slow = node('slow', async (text: string, { sleep }) => (await sleep('1h'), text.length));
  const both = parallel('both', [slow, node('words', (text: string) => text.split(' '))]).collect();
  const joined = both.transform(([size, words]) => `${size.toFixed(1)} ${words.join('+')}`);
  expect((await runNode(joined, 'a b')).output).toBe('3.0 a+b');
});
