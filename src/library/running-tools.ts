import type { Context } from '../graph/context.js';
import { node, withFacts, type Node } from '../graph/node.js';

/** A node that runs a model's calls. A contract would bind the workflow tools among them, so it has none. */
export function nodeRunningTools<In, Out>(name: string, run: (input: In, ctx: Context) => Promise<Out>): Node<In, Out> {
  return withFacts(node(name, run), { runsTools: true });
}
