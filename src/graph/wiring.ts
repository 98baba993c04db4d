import { isPending } from '../core/awaitable.js';
import { messageOf } from '../core/failure.js';
import { EdgeDraft, type EdgeStep } from './edge.js';
import { GraphNode, structureOf } from './node.js';

export interface WiredEdge {
  readonly from: GraphNode;
  readonly to: GraphNode;
  readonly steps: readonly EdgeStep[];
  readonly label?: string;
}

/** A graph's structure as data. */
export interface Wiring {
  readonly start: GraphNode;
  readonly finish: GraphNode;
  /** Every node on an edge, in order of first mention, without start and finish. */
  readonly nodes: readonly GraphNode[];
  /** Each node's edges, in declaration order. */
  readonly edgesFrom: ReadonlyMap<GraphNode, readonly WiredEdge[]>;
  /** Mistakes seen while wiring. */
  readonly problems: readonly string[];
}

const ends = new WeakSet<GraphNode>();

function endNode(name: string): GraphNode {
  const end = new GraphNode(name, { kind: 'function', run: (input) => input, contract: {} });
  ends.add(end);
  return end;
}

/** Runs a graph's `build` function, and keeps what it declares. It never throws. */
export function wire(build: (graph: unknown) => unknown): Wiring {
  const start = endNode('nodeStart');
  const finish = endNode('nodeFinish');
  const nodes = new Set<GraphNode>();
  const edgesFrom = new Map<GraphNode, WiredEdge[]>();
  const unfinished = new Map<EdgeDraft, readonly GraphNode[]>();
  const problems: string[] = [];

  function mention(value: unknown): GraphNode {
    const mentioned = structureOf(value);
    if (!ends.has(mentioned)) nodes.add(mentioned);
    else if (mentioned !== start && mentioned !== finish) {
      problems.push(`An edge uses the ${mentioned.name} of another graph. Take it from this graph's own builder.`);
    }
    return mentioned;
  }

  function connect(from: GraphNode, to: GraphNode, { steps, text }: EdgeDraft): void {
    if (to === start) problems.push(`An edge from "${from.name}" enters nodeStart. Loop back to the node after it.`);
    if (!edgesFrom.has(from)) edgesFrom.set(from, []);
    edgesFrom.get(from)?.push({ from, to, steps, label: text });
  }

  function edgeFrom(given: readonly unknown[]): EdgeDraft {
    const sources = [...new Set(given.map(mention))];
    if (sources.length === 0) problems.push('An edge leaves an empty list of nodes. Give it at least one.');
    if (sources.includes(finish)) problems.push('An edge leaves nodeFinish. Remove it: the graph ends there.');
    return new EdgeDraft({
      opened: (draft) => unfinished.set(draft, sources),
      extended: (draft) => unfinished.delete(draft),
      closed(draft, target) {
        unfinished.delete(draft);
        const to = mention(target);
        for (const from of sources) connect(from, to, draft);
      },
    });
  }

  function edge(source: unknown): EdgeDraft {
    return edgeFrom(Array.isArray(source) ? source : [source]);
  }

  function chain(...steps: unknown[]): void {
    for (let index = 1; index < steps.length; index++) edgeFrom([steps[index - 1]]).forwardTo(steps[index]);
  }

  try {
    const returned = build({ nodeStart: start, nodeFinish: finish, edge, chain });
    if (isPending(returned)) {
      problems.push('Its build function is asynchronous. Wire the graph at once, and await inside nodes.');
    }
  } catch (error) {
    problems.push(`Its build function threw: ${messageOf(error)}`);
  }
  for (const from of [...unfinished.values()].flat()) {
    problems.push(`An edge from "${from.name}" is never given a target. End it with .forwardTo(node).`);
  }
  return { start, finish, nodes: [...nodes], edgesFrom, problems };
}
