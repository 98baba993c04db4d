// What a merge leaves of a key.
import type { GraphNode } from '../node.js';
import type { ForkDefinition } from '../parallel.js';
import { takesContext } from '../takes-context.js';
import { changes, names } from './declared.js';
import {
  afterOpaque,
  because,
  collapse,
  flowOf,
  join,
  mapFlow,
  MISSING,
  tested,
  through,
  worst,
  WRITTEN,
} from './presence.js';
import type { Exits, Flow, Presence } from './presence.js';

/** A fork, with one key followed through its branches. */
export interface Fork {
  readonly key: string;
  readonly label: string;
  readonly definition: ForkDefinition;
  readonly base: Presence;
  readonly ends: readonly Flow[];
  /** Whether a branch writes the key on every path, whatever was there before. */
  readonly alwaysWrites: (branch: GraphNode) => boolean;
}

function selected({ key, label, definition, ends }: Fork): Flow {
  const { branches, merge } = definition;
  const writers = branches.filter((branch) => changes(branch, key));
  const cause = (branch: GraphNode): string =>
    `"${label}" may select the branch "${branch.name}", and only ${writers.map(({ name }) => `"${name}"`).join(', ')} writes the key. Write it in every branch, or before the fork.`;
  const explained = branches.map((branch, index) =>
    mapFlow(ends[index] as Flow, (end) =>
      writers.length > 0 && !writers.includes(branch) ? because(end, cause(branch)) : end,
    ),
  );
  const flow = join(...explained);
  return merge.kind === 'firstSuccess' ? flow : tested(flow, `the ${merge.kind} of "${label}"`);
}

function kept({ label, definition, base, ends, alwaysWrites }: Fork): Presence | undefined {
  const outs = ends.flatMap((end) => collapse(end) ?? []);
  if (definition.kind === 'map') {
    const cause = `"${label}" may get an empty list, and then no branch writes it. Write a starting value before the fork.`;
    return worst(outs.some(({ level }) => level < base.level) ? because(base, cause) : base, ...outs);
  }
  if (outs.length === 0) return undefined;
  if (base.level !== WRITTEN) return outs.reduce((best, out) => (out.level < best.level ? out : best));
  const removed = worst(base, ...outs);
  return removed?.level === WRITTEN || !definition.branches.some(alwaysWrites) ? removed : base;
}

function dropped({ key, label, definition, base, ends }: Fork): Presence {
  const writer = definition.branches.find((branch) => changes(branch, key));
  const mayBeWritten = base.level === MISSING && ends.some((end) => collapse(end)?.level !== MISSING);
  if (!writer && !mayBeWritten) return base;
  const { kind } = definition.merge;
  const write = writer ? `The branch "${writer.name}" writes it, and` : 'If a branch writes it,';
  return because(base, `${write} the ${kind} of "${label}" drops that write. Name the key in the ${kind}'s keep.`);
}

export function afterFork(given: Fork): Exits {
  const fork = { ...given, base: through(given.base, given.label) };
  const { key, label, definition, base } = fork;
  const { merge, branches } = definition;
  const failed = branches.some((branch) => changes(branch, key))
    ? because(base, `When "${label}" fails, the writes of its branches are dropped. Put attempt() on the branch.`)
    : base;
  if (!('keep' in merge)) return { ok: selected(fork), failed };

  let merged = names(merge.keep, key) ? kept(fork) : dropped(fork);
  if (merged && merge.kind === 'fold' && takesContext(merge.step, 2)) {
    merged = afterOpaque(merged, `the fold of "${label}"`, 'Write keys in nodes that declare them.');
  }
  return { ok: flowOf(merged), failed: worst(failed, merged) };
}
