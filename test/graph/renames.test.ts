import { createStorageKey, node, parallel, saga, strategy, type Node } from 'polder';
import { describe, expect, it } from 'vitest';
import { unservedReads } from '../../src/graph/data-flow/ahead.js';
import { structureOf } from '../../src/graph/node.js';
import { Renames } from '../../src/graph/renames.js';
import { agentOf, line } from '../support/migrations.js';

const step = (name: string) => node(name, (input: string) => input);
const renamesOf = (graph: Node<string, unknown>) => new Renames(structureOf(graph));
const now = (renames: Renames, path: string) => renames.find(path)?.paths[0];

describe('a path of an earlier graph', () => {
  it('is found under a renamed node, a renamed graph and a wrapper', () => {
    const inner = saga(line('billing', [step('charge').renamedFrom('pay')]).renamedFrom('money')).attempt();
    const renames = renamesOf(line('top', [inner.transform(() => '')]));
    expect(['top/money/pay', 'top/billing/pay', 'top/money/charge'].map((path) => now(renames, path))).toEqual(
      Array(3).fill('top/billing/charge'),
    );
    expect(now(renames, 'top/pay')).toBeUndefined();
  });

  it.each(['top/old/pay', 'old/pay'])('is found for a node that has moved from %s', (former) => {
    expect(now(renamesOf(line('top', [line('new', [step('pay').renamedFrom(former)])])), 'top/old/pay')).toBe(
      'top/new/pay',
    );
  });

  it('inside a function node is that node, and in a branch is the branch', () => {
    const fork = parallel('both', [step('left'), step('right')]).collect();
    const renames = renamesOf(line('top', [step('body'), fork.transform(() => '')]));
    expect([now(renames, 'top/body/any/thing'), now(renames, 'top/both/right'), now(renames, 'top/both/up')]).toEqual([
      'top/body',
      'top/both/right',
      undefined,
    ]);
  });
});

describe('one old name', () => {
  it('may not be claimed by two nodes', () => {
    const graph = line('top', [line('a', [step('x')]).renamedFrom('old'), line('b', [step('x')]).renamedFrom('old')]);
    expect(renamesOf(graph).conflicts).toEqual([
      { node: 'top/b', message: expect.stringContaining('renamed from top/old, and so does top/a') },
    ]);
  });

  it('may not be that of a node that is still there', () => {
    expect(renamesOf(line('top', [step('new').renamedFrom('old'), step('old')])).conflicts).toEqual([
      { node: 'top/new', message: expect.stringContaining('a node still has that path') },
    ]);
  });
});

describe('the reads ahead of a run', () => {
  const tier = createStorageKey<string>('tier');
  const write = node('write', (input: string, { storage }) => (storage.set(tier, 'gold'), input), { writes: [tier] });
  const read = node('read', (_: string, { storage }) => storage.getValue(tier), { reads: [tier] });
  const wait = step('wait');
  const ahead = (graph: Node<string, string>, position: Node<string, string>[], stored: string[] = []) =>
    unservedReads(agentOf(graph), position.map(structureOf), stored).map(({ node }) => node);

  it('are not served by a writer behind it, but by one ahead and by what it has stored', () => {
    expect(ahead(line('top', [write, wait, read]), [wait])).toEqual(['top/read']);
    expect(ahead(line('top', [write, wait, read]), [wait], ['tier'])).toEqual([]);
    expect(ahead(line('top', [wait, write, read]), [wait])).toEqual([]);
  });

  it('are found after the subgraph that it is in, and not before its place there', () => {
    const inner = line('inner', [write, read, wait]);
    expect(ahead(line('top', [inner]), [inner, wait])).toEqual([]);
    expect(ahead(line('top', [inner, read]), [inner, wait])).toEqual(['top/read']);
  });

  it('leave out one that only code without a contract serves in a fresh run too', () => {
    expect(ahead(line('top', [step('secret'), wait, read]), [wait])).toEqual([]);
  });

  it('include those that a loop comes back to', () => {
    const looping = strategy<string, string>('top', ({ nodeStart, nodeFinish, edge, chain }) => {
      chain(nodeStart, write, read, wait);
      edge(wait)
        .onCondition((text) => text === 'again')
        .forwardTo(read);
      edge(wait).forwardTo(nodeFinish);
    });
    expect(ahead(looping, [wait])).toEqual(['top/read']);
  });
});
