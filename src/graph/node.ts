import { AgentError, type Result } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import { preview } from '../core/text.js';
import type { AgentDefinition } from './agent-definition.js';
import type { NodeAnnotations } from './annotations.js';
import type { Context } from './context.js';
import type { GraphDefinition } from './graph.js';
import type { ForkDefinition } from './parallel.js';
import type { AnyKey } from './storage-key.js';

/** What an edge can leave. */
export interface Source<out Out> {
  readonly name: string;
  readonly '~out': () => Out;
}

/** The output of a source, or of any of a union of sources. */
export type OutputOf<From> = From extends Source<infer Out> ? Out : never;

/** What an edge can enter. */
export interface Target<in In> {
  readonly name: string;
  readonly '~in': (input: In) => void;
}

/** A typed step of a graph. It is a value: one node may appear in several graphs. */
export interface Node<in In, out Out> extends Source<Out>, Target<In> {
  /** A node of the same name whose output is mapped. */
  transform<Next>(map: (output: Out, ctx: Context) => Awaitable<Next>): Node<In, Next>;
  /** Turns a failure of this node into a value that edges can route. */
  attempt(): Node<In, Result<Out>>;
  /** The same node, with its earlier names for `polder migrate`. A name with slashes is a path, for a node that has moved. */
  renamedFrom(...names: string[]): Node<In, Out>;
}

/** A node of any type. */
export type AnyNode = Node<never, unknown>;

/** The keys that a node touches. It is checked before a run and enforced during one. */
export interface Contract {
  /** Must have been written on every path to the node. */
  reads?: readonly AnyKey[];
  /** Have a value whenever the node succeeds. */
  writes?: readonly AnyKey[];
  /** May be absent, so they are read with `get`. */
  optionalReads?: readonly AnyKey[];
  /** May or may not be written. */
  optionalWrites?: readonly AnyKey[];
  /** May be removed. */
  removes?: readonly AnyKey[];
}

export type NodeDefinition =
  | { readonly kind: 'function'; readonly run: (input: unknown, ctx: Context) => unknown; readonly contract?: Contract }
  | { readonly kind: 'transform'; readonly inner: GraphNode; readonly map: (output: unknown, ctx: Context) => unknown }
  | { readonly kind: 'attempt'; readonly inner: GraphNode }
  | { readonly kind: 'saga'; readonly inner: GraphNode }
  | { readonly kind: 'subAgent'; readonly agent: AgentDefinition }
  | GraphDefinition
  | ForkDefinition;

const BRAND = Symbol.for('polder.Node');

/** A wrapper has its node's name, and so that node's earlier names. */
function formerNamesInside(definition: NodeDefinition): readonly string[] {
  return 'inner' in definition ? definition.inner.formerNames : [];
}

/** A node as structure, without its types. */
export class GraphNode {
  constructor(
    readonly name: string,
    readonly definition: NodeDefinition,
    readonly annotations: NodeAnnotations = {},
    readonly formerNames: readonly string[] = formerNamesInside(definition),
  ) {}

  renamedFrom(...names: string[]): GraphNode {
    return new GraphNode(this.name, this.definition, this.annotations, [...this.formerNames, ...names]);
  }

  transform(map: (output: unknown, ctx: Context) => unknown): GraphNode {
    return new GraphNode(this.name, { kind: 'transform', inner: this, map });
  }

  attempt(): GraphNode {
    return new GraphNode(this.name, { kind: 'attempt', inner: this });
  }

  /** The node under any `transform`, `attempt` and `saga`. */
  get core(): GraphNode {
    return 'inner' in this.definition ? this.definition.inner.core : this;
  }

  typed<In, Out>(): Node<In, Out> {
    return this as unknown as Node<In, Out>;
  }
}
Object.defineProperty(GraphNode.prototype, BRAND, { value: true });

function isNode(value: unknown): value is GraphNode {
  return typeof value === 'object' && value !== null && BRAND in value;
}

export function structureOf(value: unknown): GraphNode {
  if (isNode(value)) return value;
  const unmerged = typeof value === 'object' && value !== null && 'selectBy' in value;
  throw new AgentError(
    'InvalidGraph',
    unmerged
      ? 'A parallel has no merge. End it with selectBy, selectByMax, selectByIndex, firstSuccess, fold or collect.'
      : `Expected a node, and got ${typeof value === 'function' ? 'a function' : preview(value)}. Make one with node(name, run).`,
  );
}

/** A node from a function. It is workflow code: I/O belongs in tools. */
export function node<In, Out>(
  name: string,
  run: (input: In, ctx: Context) => Awaitable<Out>,
  contract?: Contract,
): Node<In, Out> {
  return new GraphNode(name, {
    kind: 'function',
    run: run as (input: unknown, ctx: Context) => unknown,
    contract,
  }).typed();
}

/** A strategy written as one function. It has no iteration limit, and cannot continue as new. */
export function functionalStrategy<In, Out>(
  name: string,
  run: (input: In, ctx: Context) => Promise<Out>,
): Node<In, Out> {
  return node(name, run);
}

/** The same node, under the same name. Unless it completes, its effects are undone, newest first. */
export function saga<In, Out>(node: Node<In, Out>): Node<In, Out> {
  const inner = structureOf(node);
  return new GraphNode(inner.name, { kind: 'saga', inner }).typed();
}
