// What a merge leaves of the keys.
import type { GraphNode } from '../node.js';
import type { ForkDefinition } from '../parallel.js';
import { takesContext } from '../takes-context.js';
import { abridged } from './declared.js';
import { ALL_KEYS, NO_KEYS, overlap, union, type KeyIndex, type Keys } from './keys.js';
import {
  afterOpaque,
  because,
  choose,
  collapse,
  flowOf,
  join,
  mapFlow,
  tested,
  through,
  worseIn,
  worst,
  written,
  type Exits,
  type Flow,
  type Presence,
} from './presence.js';

/** A fork, with the keys followed through its branches. */
export interface Fork {
  readonly index: KeyIndex;
  readonly label: string;
  readonly definition: ForkDefinition;
  readonly base: Presence;
  readonly ends: readonly Flow[];
}

const changedByBranches = ({ index, definition }: Fork): Keys =>
  union(definition.branches.map((branch) => index.changedBy(branch)));

const writersOf = (key: Keys, { index, definition }: Fork): GraphNode[] =>
  definition.branches.filter((branch) => overlap(index.changedBy(branch), key));

/** The keys that a merge keeps and a branch may remove. Another branch's write would save them. */
export function keptButRemoved({ index, definition: { kind, merge }, base, ends }: Fork): Keys {
  if (kind === 'map' || !('keep' in merge)) return NO_KEYS;
  return index.of(merge.keep) & ~base.absent & union(ends.map((end) => collapse(end)?.absent ?? NO_KEYS));
}

function selected(fork: Fork): Flow {
  const { index, label, definition, ends } = fork;
  const { branches, merge } = definition;
  const changed = changedByBranches(fork);
  const explained = branches.map((branch, at) => {
    const cause = (key: Keys): string =>
      `"${label}" may select the branch "${branch.name}", and only ${abridged(writersOf(key, fork).map(({ name }) => `"${name}"`)).join(', ')} writes the key. Write it in every branch, or before the fork.`;
    return mapFlow(ends[at] as Flow, (end) => because(end, changed & ~index.changedBy(branch), cause));
  });
  const flow = join(...explained);
  return merge.kind === 'firstSuccess' ? flow : tested(flow, `the ${merge.kind} of "${label}"`);
}

function kept({ label, definition, base, ends }: Fork, saved: Keys): Presence | undefined {
  const outs = ends.flatMap((end) => collapse(end) ?? []);
  if (definition.kind === 'map') {
    const cause = `"${label}" may get an empty list, and then no branch writes it. Write a starting value before the fork.`;
    return worst(because(base, union(outs.map((out) => worseIn(base, out))), cause), ...outs);
  }
  if (outs.length === 0) return undefined;
  const best = outs.reduce((soFar, out) => choose(worseIn(soFar, out), out, soFar));
  return choose(base.absent, best, choose(saved, base, worst(base, ...outs) ?? base));
}

function dropped(fork: Fork): Presence {
  const { label, definition, base, ends } = fork;
  const { kind } = definition.merge;
  const mayBeWritten = base.missing & union(ends.map((end) => ~(collapse(end)?.missing ?? NO_KEYS)));
  return because(base, changedByBranches(fork) | mayBeWritten, (key) => {
    const [writer] = writersOf(key, fork);
    const write = writer ? `The branch "${writer.name}" writes it, and` : 'If a branch writes it,';
    return `${write} the ${kind} of "${label}" drops that write. Name the key in the ${kind}'s keep.`;
  });
}

/** `saved` are those of `keptButRemoved` that a branch writes on every path, whatever was there before. */
export function afterFork(given: Fork, saved: Keys): Exits {
  const fork = { ...given, base: through(given.base, given.label) };
  const { index, label, definition, base } = fork;
  const { merge } = definition;
  const cause = `When "${label}" fails, the writes of its branches are dropped. Put attempt() on the branch.`;
  const failed = because(base, changedByBranches(fork), cause);
  if (!('keep' in merge)) return { ok: selected(fork), failed };

  let merged = choose(index.of(merge.keep), kept(fork, saved) ?? written(base, ALL_KEYS), dropped(fork));
  if (merge.kind === 'fold' && takesContext(merge.step, 2)) {
    merged = afterOpaque(merged, `the fold of "${label}"`, 'Write keys in nodes that declare them.');
  }
  return { ok: flowOf(merged), failed: worst(failed, merged) };
}
