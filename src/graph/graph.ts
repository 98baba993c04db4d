import type { Failure } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import type { ModelId } from '../prompt/messages.js';
import type { ModelParams } from '../prompt/request.js';
import type { Context } from './context.js';
import type { Edge } from './edge.js';
import { GraphNode, type Node, type OutputOf, type Source, type Target } from './node.js';
import type { AnyKey } from './storage-key.js';
import type { AnyTool } from './tool.js';
import { wire, type Wiring } from './wiring.js';

/** The steps of `chain`, each of which must accept the output of the one before. */
export type Linked<Steps extends readonly unknown[]> = Steps extends readonly [infer A, infer B, ...infer Rest]
  ? A extends Source<infer Out>
    ? readonly [A, ...(B extends Target<Out> ? Linked<[B, ...Rest]> : [Target<Out>, ...Rest])]
    : never
  : Steps extends readonly [Target<never>]
    ? Steps
    : never;

/** What a graph is wired with. */
export interface GraphBuilder<In, Out> {
  nodeStart: Source<In>;
  nodeFinish: Target<Out>;
  /** An edge from a source, or the same edge from each of a list. Their outputs may differ. */
  edge: <T, From extends Source<T> = Source<T>>(source: From | readonly From[]) => Edge<OutputOf<From>>;
  /** Plain edges from each step to the next: Koog's `then`, a name that `await` has taken in JavaScript. */
  chain: <const Steps extends readonly unknown[]>(...steps: Steps & Linked<Steps>) => void;
}

/** What holds inside a subgraph, and is restored after it. */
export interface Scope {
  /** Replaces the tools on offer. */
  tools?: readonly AnyTool[];
  /** Narrows the tools on offer on each entry. `ctx.llm.tools` are the candidates. */
  selectTools?: (ctx: Context) => Awaitable<readonly AnyTool[]>;
  model?: ModelId;
  /** Replaces all parameters. */
  params?: ModelParams;
  /** Start with the system messages alone, and leave the outer prompt as it was. */
  freshHistory?: boolean;
}

/** A scope, and what authors of reusable subgraphs need besides. */
export interface SubgraphOptions<Out> extends Scope {
  /** Offered beside the tools in scope, in place of any with the same name. */
  extraTools?: readonly AnyTool[];
  /** Keys that start empty on each entry, are seen only inside, and are dropped on exit. */
  locals?: readonly AnyKey[];
  /** The graph bounds its own loop, so it costs one iteration, and each graph inside counts on its own. */
  selfBounded?: boolean;
  /** If it holds for the output, prompt, storage and iterations go back to what they were on entry. */
  rewindWhen?: (output: Out) => boolean;
  /** Sees a failure that `attempt()` could catch, on its way out. */
  onFailure?: (failure: Failure, ctx: Context) => void;
  /** Lets a client interrupt the graph, which then ends with this value. */
  onInterrupt?: (ctx: Context) => Awaitable<Out>;
}

export interface GraphDefinition {
  readonly kind: 'graph';
  readonly options: SubgraphOptions<unknown>;
  /** Built on first use, because modules are evaluated for every run. */
  readonly wiring: () => Wiring;
}

/** A graph with its own tools, model, parameters or history. It is a node. */
export function subgraph<In, Out>(
  name: string,
  scope: SubgraphOptions<NoInfer<Out>>,
  build: (graph: GraphBuilder<In, Out>) => void,
): Node<In, Out> {
  let built: Wiring | undefined;
  function wiring(): Wiring {
    built ??= wire(build as (graph: unknown) => unknown);
    return built;
  }
  return new GraphNode(name, { kind: 'graph', options: scope as SubgraphOptions<unknown>, wiring }).typed();
}

/** A graph from `nodeStart` to `nodeFinish`. It is a node, so any strategy nests in another. */
export function strategy<In, Out>(name: string, build: (graph: GraphBuilder<In, Out>) => void): Node<In, Out> {
  return subgraph(name, {}, build);
}
