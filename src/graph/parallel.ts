import type { Awaitable } from '../core/json.js';
import type { Context } from './context.js';
import { GraphNode, structureOf, type AnyNode, type Node, type OutputOf } from './node.js';
import type { AnyKey } from './storage-key.js';

/** The branch writes to carry into the base storage. Without it, none are. */
export interface Keep {
  /** A key that several branches write needs `withReducer`. */
  keep?: readonly AnyKey[];
}

/** Settings of `parallel` and `parallelMap`. */
export interface BranchOptions {
  /** Branches in flight at once. The default is all for `parallel`, and 16 for `parallelMap`. */
  concurrency?: number;
}

/**
 * Not a node until a merge is chosen, so a forgotten merge is a compile error. `select…` and
 * `firstSuccess` go on with the winner's context, `fold` and `collect` with the base's.
 */
export interface Branches<In, Out, All = Out[]> {
  /** The first output, in declaration order, that passes. */
  selectBy(test: (output: Out, ctx: Context) => Awaitable<boolean>): Node<In, Out>;
  /** The output with the highest score. Texts are ordered as by `>`. A tie goes to the earliest. */
  selectByMax(score: (output: Out, ctx: Context) => Awaitable<number | bigint | string | Date>): Node<In, Out>;
  selectByIndex(choose: (outputs: readonly Out[], ctx: Context) => Awaitable<number>): Node<In, Out>;
  /** The first branch to succeed. The others are cancelled, and it fails only if all do. */
  firstSuccess(): Node<In, Out>;
  fold<R>(initial: R, step: (result: R, output: Out, ctx: Context) => Awaitable<R>, merge?: Keep): Node<In, R>;
  /** Every output, in declaration order. Unlike branches give a tuple. */
  collect(merge?: Keep): Node<In, All>;
}

/** What every one of these nodes accepts. */
export type SharedInput<Nodes extends readonly AnyNode[]> = Nodes[number]['~in'] extends (input: infer In) => void
  ? In
  : never;

/** The output of each of these nodes. */
export type OutputsOf<Nodes extends readonly AnyNode[]> = { -readonly [At in keyof Nodes]: OutputOf<Nodes[At]> };

type OfOutput<R> = (output: unknown, ctx: Context) => Awaitable<R>;

export type Merge =
  | { readonly kind: 'selectBy'; readonly test: OfOutput<boolean> }
  | { readonly kind: 'selectByMax'; readonly score: OfOutput<number | bigint | string | Date> }
  | {
      readonly kind: 'selectByIndex';
      readonly choose: (outputs: readonly unknown[], ctx: Context) => Awaitable<number>;
    }
  | { readonly kind: 'firstSuccess' }
  | {
      readonly kind: 'fold';
      readonly initial: unknown;
      readonly step: (result: unknown, output: unknown, ctx: Context) => unknown;
      readonly keep: readonly AnyKey[];
    }
  | { readonly kind: 'collect'; readonly keep: readonly AnyKey[] };

export interface ForkDefinition {
  /** A map runs its one branch for each item of its input. */
  readonly kind: 'parallel' | 'map';
  readonly branches: readonly GraphNode[];
  readonly concurrency: number;
  readonly merge: Merge;
}

const DEFAULT_MAP_CONCURRENCY = 16;

function awaitingMerge<In, Out>(name: string, fork: Omit<ForkDefinition, 'merge'>): Branches<In, Out> {
  const merged = <R>(merge: object): Node<In, R> => new GraphNode(name, { ...fork, merge: merge as Merge }).typed();
  return {
    selectBy: (test) => merged({ kind: 'selectBy', test }),
    selectByMax: (score) => merged({ kind: 'selectByMax', score }),
    selectByIndex: (choose) => merged({ kind: 'selectByIndex', choose }),
    firstSuccess: () => merged({ kind: 'firstSuccess' }),
    fold: (initial, step, merge) => merged({ kind: 'fold', initial, step, keep: merge?.keep ?? [] }),
    collect: (merge) => merged({ kind: 'collect', keep: merge?.keep ?? [] }),
  };
}

/** Runs the branches on one input, each in a fork of the context. A failure cancels the rest. */
export function parallel<In, Out>(
  name: string,
  branches: readonly Node<In, Out>[],
  options?: BranchOptions,
): Branches<In, Out>;
/** Branches of unlike outputs: `collect` gives a tuple, and the other merges see a union. */
export function parallel<const Nodes extends readonly AnyNode[]>(
  name: string,
  branches: Nodes,
  options?: BranchOptions,
): Branches<SharedInput<Nodes>, OutputOf<Nodes[number]>, OutputsOf<Nodes>>;
export function parallel(
  name: string,
  branches: readonly AnyNode[],
  options?: BranchOptions,
): Branches<never, unknown> {
  const concurrency = options?.concurrency ?? Infinity;
  return awaitingMerge(name, { kind: 'parallel', branches: branches.map(structureOf), concurrency });
}

/** Runs one branch for each item, each in a fork of the context. A failure cancels the rest. */
export function parallelMap<Item, Out>(
  name: string,
  branch: Node<Item, Out>,
  options?: BranchOptions,
): Branches<readonly Item[], Out> {
  const concurrency = options?.concurrency ?? DEFAULT_MAP_CONCURRENCY;
  return awaitingMerge(name, { kind: 'map', branches: [structureOf(branch)], concurrency });
}
