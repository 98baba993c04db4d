import { AgentError, type Failure, type Result } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import { preview } from '../core/text.js';
import type { AgentDefinition } from './agent-definition.js';
import type { Context } from './context.js';
import type { GraphDefinition } from './graph.js';
import type { ForkDefinition } from './parallel.js';
import type { Placeholder } from './placeholder.js';
import type { AnyKey, StorageKey } from './storage-key.js';
import type { AnyTool } from './tool.js';

/** What an edge can leave. */
export interface Source<out Out> {
  readonly name: string;
  readonly '~out': () => Out;
}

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

/** What the checks cannot see in a node's code. */
export interface NodeFacts {
  /** Where an agent node's prompt comes from. */
  readonly promptSource?: string;
  /** Those of the templates that it renders. */
  readonly placeholders?: readonly Placeholder[];
  /** It is machinery of the node around it, and the checks speak of that one. */
  readonly part?: boolean;
  /** The schema of what it stores under `outputKey`. */
  readonly output?: Schema;
  /** A graph's `onFailure` removes this key, writes `errorKey`, and touches no other. */
  readonly outputKey?: AnyKey;
  readonly errorKey?: StorageKey<Failure>;
  /** It touches storage only through the workflow tools that the model is offered. */
  readonly runsTools?: boolean;
  /** Tools that its code calls. */
  readonly tools?: readonly AnyTool[];
  /** Mistakes in how it was declared, reported with the graph's others. */
  readonly problems?: readonly string[];
}

export type NodeDefinition =
  | { readonly kind: 'function'; readonly run: (input: unknown, ctx: Context) => unknown; readonly contract?: Contract }
  | { readonly kind: 'transform'; readonly inner: GraphNode; readonly map: (output: unknown, ctx: Context) => unknown }
  | { readonly kind: 'attempt'; readonly inner: GraphNode }
  | { readonly kind: 'subAgent'; readonly agent: AgentDefinition }
  | GraphDefinition
  | ForkDefinition;

const BRAND = Symbol.for('polder.Node');

/** A node as structure, without its types. */
export class GraphNode {
  constructor(
    readonly name: string,
    readonly definition: NodeDefinition,
    readonly facts: NodeFacts = {},
  ) {}

  transform(map: (output: unknown, ctx: Context) => unknown): GraphNode {
    return new GraphNode(this.name, { kind: 'transform', inner: this, map });
  }

  attempt(): GraphNode {
    return new GraphNode(this.name, { kind: 'attempt', inner: this });
  }

  /** The node under any `transform` and `attempt`. */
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

/** The same node, with what the checks should know about it. */
export function withFacts<In, Out>(described: Node<In, Out>, facts: NodeFacts): Node<In, Out> {
  const { name, definition, facts: known } = structureOf(described);
  return new GraphNode(name, definition, { ...known, ...facts }).typed();
}
