// Draws a graph and an edit of it, and writes apps that have them.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import type { Shape } from '../../apps/random-edits/shapes.js';
import { projectRoot } from '../../support/folders.js';

type Group = Shape & { parts: Shape[] };

const LEAVES = ['think', 'think', 'read', 'ask', 'ask', 'sleep', 'pay', 'pay', 'approved', 'approved'] as const;
const GROUPS = ['line', 'parallel', 'body', 'twice', 'map', 'saga', 'agent'] as const;

/** Edits that no run may be refused for, unless a write's arguments would change by them. */
export const HARMLESS = ['rename', 'wrap', 'addThink', 'addRead', 'addPure', 'addSleep', 'reprompt'] as const;
const RISKY = ['renameSilently', 'addPay', 'addAsk', 'remove', 'swap', 'relabel', 'reword'] as const;
export type Edit = (typeof HARMLESS)[number] | (typeof RISKY)[number];

export interface Case {
  name: string;
  before: Group;
  after: Group;
  edit: Edit;
  /** How many requests are answered before the deploy. */
  answers: number;
}

export const shapesIn = (shape: Shape): Shape[] => [shape, ...('parts' in shape ? shape.parts.flatMap(shapesIn) : [])];

/** What a finished sub-agent gave stands, so an edit inside one is not what this test is about. */
const groupsIn = (shape: Shape): Group[] =>
  'parts' in shape && shape.kind !== 'agent' ? [shape, ...shape.parts.flatMap(groupsIn)] : [];

function draw(name: string, numbers: number[]): Case {
  let [drawn, made] = [0, 0];
  const below = (count: number) => (numbers[drawn++ % numbers.length]! + drawn) % count;
  const oneOf = <T>(items: readonly T[]) => items[below(items.length)]!;
  const fresh = () => `${name}n${++made}`;

  function leaf(kind: (typeof LEAVES)[number] | 'pure' = oneOf(LEAVES)): Shape {
    const label = fresh();
    if (kind !== 'pay' && kind !== 'approved') return { kind, name: label, label };
    return {
      kind,
      name: label,
      label,
      salt: ([undefined, undefined, undefined, 'clock', 'clock', 'random'] as const)[below(6)],
    };
  }
  const parts = (depth: number, count: number): Shape[] =>
    Array.from({ length: count }, () =>
      depth > 0 && below(3) === 0 ? { kind: oneOf(GROUPS), name: fresh(), parts: parts(depth - 1, 2) } : leaf(),
    );

  // It ends with a question, so that it always waits somewhere.
  const before: Group = { kind: 'line', name, parts: [...parts(2, 3 + below(2)), leaf('ask')] };
  const after = structuredClone(before);
  const edit = oneOf([...HARMLESS, ...RISKY]);
  const group = oneOf(groupsIn(after));
  const at = below(group.parts.length);
  const target = group.parts[at]!;
  const leaves = groupsIn(after).flatMap((one) => one.parts.filter((part) => 'label' in part));
  const add = (shape: Shape) => void group.parts.splice(at, 0, shape);
  const change = (kinds: string[], changes: object) =>
    Object.assign(leaves.find(({ kind }) => kinds.includes(kind)) ?? {}, changes);
  const edits: Record<Edit, () => unknown> = {
    rename: () => Object.assign(target, { was: target.name, name: fresh() }),
    renameSilently: () => Object.assign(target, { name: fresh() }),
    wrap() {
      const index = below(after.parts.length);
      const moved = after.parts[index]!;
      after.parts[index] = { kind: 'line', name: fresh(), parts: [{ ...moved, was: `${name}/${moved.name}` }] };
    },
    addThink: () => add(leaf('think')),
    addRead: () => add(leaf('read')),
    addPure: () => add(leaf('pure')),
    addSleep: () => after.parts.unshift(leaf('sleep')),
    addPay: () => add(leaf(oneOf(['pay', 'approved']))),
    addAsk: () => add(leaf('ask')),
    remove: () => group.parts.splice(at, 1),
    swap: () => group.parts.reverse(),
    relabel: () => change(['pay', 'approved', 'read'], { label: fresh() }),
    reprompt: () => change(['think'], { wording: 'Be brief.' }),
    reword: () => change(['ask'], { wording: 'Please.' }),
  };
  edits[edit]();
  return { name, before, after, edit, answers: below(5) };
}

export function drawCases(seed: number, count: number) {
  const numbers = fc.noBias(fc.array(fc.nat(10_000), { minLength: 80, maxLength: 80 }));
  return fc.sample(numbers, { seed, numRuns: count }).map((drawn, index) => draw(`g${index}`, drawn));
}

/** A sub-agent has the name of its first node, which no edit changes. */
export function writeApp(folder: string, graphs: Group[]) {
  cpSync(join(projectRoot, 'test/apps/random-edits'), folder, { recursive: true });
  const inner = graphs.flatMap(shapesIn).filter((shape): shape is Group => shape.kind === 'agent');
  const agents = [
    ...inner.reverse().map(({ parts }) => ({ kind: 'line', name: `${parts[0]!.name}agent`, parts })),
    ...graphs,
  ];
  const source = `
    import { agent } from 'polder';
    import { z } from 'zod';
    import { build } from './shapes.js';
    const made = new Map();
    const input = z.object({ order: z.string(), lane: z.string(), heard: z.array(z.string()) });
    function agentOf(shape) {
      const strategy = build(shape, ({ parts }) => made.get(parts[0].name + 'agent'));
      made.set(shape.name, agent({ name: shape.name, input, model: 'openai/gpt-test', maxIterations: 500, strategy }));
      return made.get(shape.name);
    }
    ${agents.map((shape) => `export const ${shape.name} = agentOf(${JSON.stringify(shape)});`).join('\n')}`;
  writeFileSync(join(folder, 'agents.ts'), source);
}
