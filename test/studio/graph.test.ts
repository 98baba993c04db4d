// Which boxes and arrows a graph gets, and which of them a run marks.
import { describeGraph, node, strategy, type Node } from 'polder';
import { expect, it } from 'vitest';
import { parseVisitId, pathOfVisit } from '../../src/format/ids.js';
import { outlineOf, type Box } from '../../src/studio/graph/outline.js';
import { trailOf, type Trodden } from '../../src/studio/graph/trail.js';
import { sequence } from '../support/graphs.js';

const error = { code: 'NodeFailed', message: '' };

function run(status: string, visits: Record<string, object>, active: string[] = []) {
  const rows = Object.entries(visits).map(([id, more]) => {
    const levels = parseVisitId(id);
    return { id, path: pathOfVisit(id), depth: levels.length - 1, endedAt: 9, ...levels.at(-1), ...more };
  });
  return { status, visits: rows, active, waiting: [] } as never;
}

const ways = (trodden?: Trodden) => [...trodden!.ways.values()].map(({ from, to }) => `${from}>${to}`);
const boxesIn = (box: Box): Box[] => [box, ...box.boxes.flatMap(boxesIn)];

it('marks the path as far as the chosen step, and the finish only of what has finished', () => {
  const visits = { 'g#1': {}, 'g#1/a#1': {}, 'g#1/a#1/x#1': {}, 'g#1/b#1': {}, 'g#1/a#2': {}, 'g#1/a#2/x#1': {} };
  const whole = ['nodeStart>a', 'a>b', 'b>a'];
  expect(ways(trailOf(run('completed', visits)))).toEqual([...whole, 'a>nodeFinish']);
  expect(ways(trailOf(run('cancelled', visits)))).toEqual(whole);
  expect(ways(trailOf(run('running', visits, ['g#1/a#2/x#1'])))).toEqual(whole);
  const [inside, after] = [2, 3].map((step) => trailOf(run('completed', visits), step));
  expect([ways(inside), ways(inside!.inside.get('a'))]).toEqual([['nodeStart>a'], ['nodeStart>x']]);
  expect(ways(after!.inside.get('a'))).toEqual(['nodeStart>x', 'x>nodeFinish']);
});

it('draws no way from the start to where the later part of a run begins', () => {
  const visits = { 'g#1': {}, 'g#1/a#1': {}, 'g#1/a#1/x#1': {}, 'g#1/b#1': {}, 'g#1/b#1/y#1': {} };
  const trail = trailOf({ ...(run('completed', visits) as object), partial: true } as never)!;
  expect([trail, ...trail.inside.values()].map(ways)).toEqual([
    ['a>b', 'b>nodeFinish'],
    ['x>nodeFinish'],
    ['nodeStart>y', 'y>nodeFinish'],
  ]);
});

it('tells a branch that had ended from one that was cut off, and a caught failure from the run’s', () => {
  const branches = {
    'p#1/a[0]#1': { endedAt: 3 },
    'p#1/a[0]#1/x#1': { endedAt: 3 },
    'p#1/b[1]#1': {},
    'p#1/b[1]#1/y#1': { error },
  };
  const failed = trailOf(run('failed', { 'p#1': {}, ...branches }))!;
  expect([failed, ...failed.inside.values()].map((one) => [one.state, ways(one)])).toEqual([
    ['failed', []],
    ['visited', ['nodeStart>x', 'x>nodeFinish']],
    ['failed', ['nodeStart>y']],
  ]);
  const caught = trailOf(run('completed', { 'g#1': {}, 'g#1/a#1': { error, caught: true } }))!;
  expect([caught.state, caught.inside.get('a')!.state]).toEqual(['visited', 'failed']);
});

it('opens a graph that contains itself one level deeper than the run went, and further by choice', () => {
  const recursive: Node<number, number> = strategy('down', ({ nodeStart, nodeFinish, edge, chain }) => {
    edge(nodeStart)
      .onCondition((n) => n > 0)
      .forwardTo(recursive);
    chain(nodeStart, nodeFinish);
    chain(recursive, nodeFinish);
  });
  const trail = trailOf(run('completed', { 'down#1': {}, 'down#1/down#1': {} }));
  const opened = (...choices: [string, boolean][]) =>
    boxesIn(outlineOf(describeGraph(recursive), trail, new Map(choices))!).map(({ isOpen }) => isOpen);
  expect(opened()).toEqual([true, true, false]);
  expect(opened(['down/down/down', true])).toEqual([true, true, true, false]);
});

it('draws a bounded part of a graph that has 2^40 paths', () => {
  let graph: Node<unknown, unknown> = node('leaf', (input: unknown) => input);
  for (let level = 0; level < 40; level++) graph = sequence('level', sequence('a', graph), sequence('b', graph));
  expect(boxesIn(outlineOf(describeGraph(graph), undefined, new Map())!)).toHaveLength(400);
});
