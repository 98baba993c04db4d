// What a fork's branches leave behind: one output, and one context to go on with.
import { AgentError, describeFailure, type Failure } from '../core/failure.js';
import { preview } from '../core/text.js';
import { copyValue, decodeValue } from '../core/values.js';
import type { SavedWrites } from '../format/state.js';
import type { Context } from '../graph/context.js';
import type { Merge } from '../graph/parallel.js';
import { keyDefinition, type AnyKey, type StorageKey } from '../graph/storage-key.js';
import { forkPlace, type Place } from './place.js';
import type { SessionMark } from './session-state.js';
import { StorageView, storeName } from './storage.js';

export interface BranchEnd {
  output: unknown;
  writes: SavedWrites;
  /** Kept only if the branch can be selected. */
  session?: SessionMark;
  iterations: number;
}

type Selection = Extract<Merge, { kind: `select${string}` }>;

export function adoptBranch({ output, writes, session, iterations }: BranchEnd, base: Place): unknown {
  base.store.apply(writes);
  if (session) base.session.restore(session);
  base.iterations.count = iterations;
  return output;
}

export function noSuccess(failures: readonly Failure[]): AgentError {
  const listed = failures.slice(0, 5).map((failure) => `\n  - ${describeFailure(failure)}`);
  return new AgentError('NoBranchSelected', `None of the ${failures.length} branches succeeded.${listed.join('')}`);
}

async function select(selection: Selection, outputs: readonly unknown[], ctx: Context): Promise<number | undefined> {
  if (selection.kind === 'selectByIndex') return selection.choose(outputs, ctx);
  let best: { index: number; score: number | bigint | string | Date } | undefined;
  for (const [index, output] of outputs.entries()) {
    if (selection.kind === 'selectBy') {
      if (await selection.test(output, ctx)) return index;
      continue;
    }
    const score = await selection.score(output, ctx);
    const isComparable = typeof score === 'string' || Number(score) >= -Infinity;
    if (best ? score > best.score : isComparable) best = { index, score };
  }
  return best?.index;
}

function keepWrites(key: AnyKey, branches: readonly BranchEnd[], base: Place): void {
  const name = storeName(base, key);
  const { reducer } = keyDefinition(key);
  const written = branches.flatMap(({ writes }) => writes.filter((write) => write[0] === name));
  if (written.length > 1 && !reducer) {
    throw new AgentError(
      'MergeConflict',
      `${written.length} branches wrote the kept key "${key.name}". Keep withReducer(key, combine), or give each branch its own key.`,
    );
  }
  const values = written.flatMap((write) => (write.length === 2 ? [decodeValue(write[1])] : []));
  if (!reducer || values.length === 0) return base.store.apply(written);
  const merged = values.reduce((soFar, next) => reducer(soFar, next, decodeValue(base.store.get(name))));
  new StorageView(base).set(key as StorageKey<unknown>, merged);
}

export async function merge(
  how: Exclude<Merge, { kind: 'firstSuccess' }>,
  branches: readonly BranchEnd[],
  base: Place,
  contextAt: (place: Place) => Context,
): Promise<unknown> {
  const outputs = branches.map((branch) => branch.output);
  if ('keep' in how) {
    for (const key of how.keep) keepWrites(key, branches, base);
    if (how.kind === 'collect') return outputs;
    const ctx = contextAt(base);
    let result = copyValue(how.initial, "The fold's initial value");
    for (const output of outputs) result = await how.step(result, output, ctx);
    return result;
  }
  const index = await select(how, outputs, contextAt(forkPlace(base)));
  const winner = typeof index === 'number' ? branches[index] : undefined;
  if (winner) return adoptBranch(winner, base);
  throw new AgentError(
    'NoBranchSelected',
    how.kind === 'selectByIndex'
      ? `selectByIndex chose ${preview(index)}, and there are ${branches.length} branches. Return an index from 0 to ${branches.length - 1}.`
      : `${how.kind} accepted none of the outputs ${preview(outputs)}. Add a branch that always passes, or route the failure with attempt().`,
  );
}
