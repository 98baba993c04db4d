// What the checks cannot see in a node's code, and its author tells them.
import { andThen } from '../core/awaitable.js';
import type { Failure } from '../core/failure.js';
import type { Schema } from '../core/schema.js';
import type { Context } from './context.js';
import { GraphNode, structureOf, type Node, type NodeDefinition } from './node.js';
import type { AnyKey, StorageKey } from './storage-key.js';
import { takesContext } from './takes-context.js';
import { isTool, workflowCode, type AnyTool } from './tool.js';

/** One `#{name:field.path}` of a template. `name` is a storage key, `input` or `agentInput`. */
export interface Placeholder {
  /** As the author wrote it. */
  readonly text: string;
  readonly name: string;
  readonly fields: readonly string[];
}

/** What `annotate` can say about a node. */
export interface NodeAnnotations {
  /**
   * Whether a browser is shown what is said and called inside it. By default a node's model text is shown only if it
   * can go to `nodeFinish` and nowhere else, in a graph whose text is shown. `inherit` stands for such an edge.
   */
  readonly audience?: 'user' | 'server' | 'inherit';
  /** Mistakes in how it was declared. They are reported with the graph's others, before any run. */
  readonly problems?: readonly string[];
  /** The graph is reported as one node, whose contract is that of its parts. Its `onFailure` touches only the two keys below. */
  readonly composite?: boolean;
  /** A function node directly inside a composite. The checks speak of the composite in its place. */
  readonly part?: boolean;
  /** Where a composite stores its result. Its `onFailure` removes the key. */
  readonly outputKey?: AnyKey;
  /** What a composite's `onFailure` writes. A part that `removes` it does so on success. */
  readonly errorKey?: StorageKey<Failure>;
  /** The schema of what it stores under `outputKey`. */
  readonly output?: Schema;
  /** Where its prompt comes from, for the contract table. */
  readonly promptSource?: string;
  /** Those of the templates that it renders. Their fields are checked against the keys' schemas. */
  readonly placeholders?: readonly Placeholder[];
  /** It touches storage only through the workflow tools that the model is offered. */
  readonly runsTools?: boolean;
  /** Tools that its code calls. The app must export them, and a workflow tool among them voids the contract. */
  readonly tools?: readonly AnyTool[];
  /** Callbacks that it calls as `(value, ctx)`, and tools that it runs. One that takes the context voids the contract. */
  readonly passesContextTo?: readonly (AnyTool | ((value: never, ctx: Context) => unknown))[];
}

/** A contract binds all that its node calls, and the node's author cannot know which keys a user's callback needs. */
function lendingContext(
  definition: NodeDefinition,
  { tools = [], passesContextTo = [] }: NodeAnnotations,
): NodeDefinition {
  if (definition.kind !== 'function' || !definition.contract) return definition;
  const { run } = definition;
  const takers = passesContextTo
    .flatMap((callee) => (typeof callee === 'function' ? [callee] : workflowCode(callee)))
    .filter((callback) => takesContext(callback, 1));
  const hasWorkflowTool = tools.some((tool) => !isTool(tool) || tool.kind === 'workflow');
  if (hasWorkflowTool || takers.some(({ length }) => length !== 1)) return { kind: 'function', run };
  if (takers.length === 0) return definition;
  // Release 1 kept the contract for a callback of length 1, such as `(input, ...rest)`, and checking it took one more
  // step of a promise. Without that step, this branch would overtake a sibling that an open run's history has first.
  return { kind: 'function', run: (input, ctx) => andThen(run(input, ctx), (output) => output) };
}

function annotated({ name, definition, annotations: known, formerNames }: GraphNode, more: NodeAnnotations): GraphNode {
  if ('inner' in definition)
    return new GraphNode(name, { ...definition, inner: annotated(definition.inner, more) }, {}, formerNames);
  const problems = [...(known.problems ?? []), ...(more.problems ?? [])];
  return new GraphNode(name, lendingContext(definition, more), { ...known, ...more, problems }, formerNames);
}

/** A copy of a node, with what the checks should know about it. */
export function annotate<In, Out>(node: Node<In, Out>, annotations: NodeAnnotations): Node<In, Out> {
  return annotated(structureOf(node), annotations).typed();
}
