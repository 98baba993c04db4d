// Graphs of about `size` nodes, in the shapes that could make a check slow.
import { createStorageKey, node, parallel, saga, strategy, type Contract, type Node } from '../src/graph/kit.js';

type Step = Node<unknown, unknown>;

const key = (index: number) => createStorageKey(`key${index}`);
const step = (name: string, contract?: Contract): Step => node(name, (input: unknown) => input, contract);
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const writer = (index: number, ...reads: number[]) =>
  step(`n${index}`, { reads: reads.map(key), writes: [key(index)] });

/** Steps in a row. `jump` gives the index to which one may go instead of the next. */
function row(name: string, steps: Step[], jump?: (index: number) => number | undefined): Step {
  return strategy(name, ({ nodeStart, nodeFinish, edge }) => {
    edge(nodeStart).forwardTo(steps[0]!);
    for (const [index, from] of steps.entries()) {
      const target = steps[jump?.(index) ?? -1];
      if (target) edge(from).onCondition(Boolean).forwardTo(target);
      edge(from).forwardTo(steps[index + 1] ?? nodeFinish);
    }
  });
}

function nest(depth: number, around: (inner: Step, index: number) => Step): Step {
  let inner = step('leaf', { reads: [key(0)] });
  for (let index = 1; index <= depth; index++) inner = around(inner, index);
  return row('root', [writer(0), inner]);
}

const writers = (size: number) => times(size, (index) => writer(index));
const relay = (size: number) => times(size, (index) => (index > 0 ? writer(index, index - 1) : writer(0)));
const readsAll = (size: number) => step('last', { reads: times(size, key) });

/** The check finds nothing in these. */
export const SOUND_SHAPES: Record<string, (size: number) => Step> = {
  'a chain with a key for each node': (size) => saga(row('root', relay(size))),
  'a chain with one key': (size) =>
    row('root', [writer(0), ...times(size, (index) => step(`s${index}`, { reads: [key(0)], writes: [key(0)] }))]),
  loops: (size) =>
    row('root', [writer(0), ...times(size, (index) => writer(index + 1, index >> 1))], (index) => index >> 2),
  'a ladder that removes keys': (size) => {
    const first = step('first', { writes: times(size, key) });
    const rungs = times(size, (index) => step(`r${index}`, { removes: [key(index)] }));
    return row('root', [first, readsAll(size), ...rungs], (index) => (index > 4 && index % 2 ? index - 3 : undefined));
  },
  diamonds: (size) => {
    const steps = times(size, (index) => (index > 1 ? writer(index, (index & ~1) - 2) : writer(index)));
    return row('root', steps, (index) => (index % 2 === 0 ? index + 2 : undefined));
  },
  'a wide parallel': (size) =>
    row('root', [parallel('wide', writers(size)).collect({ keep: times(size, key) }), readsAll(size)]),
  'nested subgraphs': (size) => nest(size, (inner, index) => row(`g${index}`, [inner])),
  'nested loops': (size) =>
    nest(size / 2, (inner, index) => row(`g${index}`, [inner, writer(index, 0)], (at) => at - 1)),
  'nested parallels': (size) =>
    nest(size / 2, (inner, index) => parallel(`p${index}`, [inner, writer(index)]).collect({ keep: [key(index)] })),
  'a subgraph used twice at each level': (size) =>
    nest(size / 3, (inner, index) => row(`g${index}`, [row('a', [inner]), row('b', [inner])])),
};

/** Every key has a finding in these. */
export const FAULTY_SHAPES: Record<string, (size: number) => Step> = {
  'a chain that reads too early': (size) =>
    row(
      'root',
      times(size, (index) => writer(index, index + 1)),
    ),
  'a chain of undeclared writes': (size) =>
    row(
      'root',
      times(size, (index) => step(`n${index}`, index % 2 ? { reads: [key(index)] } : undefined)),
    ),
  'a chain of misspelt keys': (size) =>
    row(
      'root',
      times(size, (index) => writer(index, -index - 1)),
    ),
  'diamonds that skip writes': (size) =>
    row('root', [...writers(size), readsAll(size)], (index) => (index % 2 === 0 ? index + 2 : undefined)),
  'a wide selection': (size) => row('root', [parallel('wide', writers(size)).firstSuccess(), readsAll(size)]),
};
