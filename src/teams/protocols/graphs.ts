// The protocols whose order is fixed before the run, so that the data-flow check can follow it.
import type { GraphBuilder, Source } from '../../graph/kit.js';
import type { TeamProtocol } from '../protocol.js';

/** Your own graph, from the task to the answer. It may hold any node beside the members. */
export function none(build: (graph: GraphBuilder<string, unknown>) => void): TeamProtocol {
  return { name: 'none', buildGraph: (graph) => build(graph) };
}

/** Each member once, in order. The first one's input is the task, and each other's is the result before. */
export function sequential(): TeamProtocol {
  return {
    name: 'sequential',
    selfBounded: true,
    buildGraph({ nodeStart, nodeFinish, edge }, members) {
      const sources: Source<unknown>[] = [nodeStart, ...members];
      for (const [index, source] of sources.entries()) edge(source).forwardTo(members[index] ?? nodeFinish);
    },
  };
}
