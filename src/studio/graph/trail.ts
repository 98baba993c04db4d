// What a run's visits leave on its graph: the nodes that it has been in, and the ways between them.
import { isWithin } from '../../format/ids.js';
import type { RunView, VisitRow } from '../../http/shapes.js';

export const START = 'nodeStart';
export const FINISH = 'nodeFinish';

export type NodeState = 'visited' | 'active' | 'waiting' | 'failed';

/** One node, with all the visits to it. */
export interface Trodden {
  name: string;
  /** Indexes of the run's visits. */
  visits: number[];
  state: NodeState;
  inside: Map<string, Trodden>;
  /** The ways taken between the nodes inside it, by `wayId`. */
  ways: Map<string, { from: string; to: string }>;
}

type Run = Pick<RunView, 'visits' | 'active' | 'status' | 'waiting' | 'partial'>;

/** Whether an open run is in this visit, or in one inside it. */
export function isStillIn({ active }: Run, { id }: VisitRow): boolean {
  return active.some((innermost) => isWithin(innermost, id));
}

export function wayId(from: string, to: string): string {
  return JSON.stringify([from, to]);
}

/** For each visit, the index of the one around it, or -1. */
function parentsOf(visits: readonly VisitRow[]): number[] {
  const around: number[] = [];
  return visits.map(({ depth }, index) => {
    around[depth] = index;
    return around[depth - 1] ?? -1;
  });
}

function withAncestors(indexes: readonly number[], parents: readonly number[]): Set<number> {
  const all = new Set<number>();
  for (const index of indexes) for (let at = index; at >= 0; at = parents[at] ?? -1) all.add(at);
  return all;
}

function indexesWhere(visits: readonly VisitRow[], test: (visit: VisitRow) => boolean): number[] {
  return visits.flatMap((visit, index) => (test(visit) ? [index] : []));
}

/** The visits in which the run still is, or was stopped: the last at each level, and branches that lasted to the end. */
function unfinishedIn({ visits, status }: Run, active: ReadonlySet<string>, parents: readonly number[]): Set<number> {
  if (status === 'completed') return new Set();
  if (active.size > 0)
    return withAncestors(
      indexesWhere(visits, ({ id }) => active.has(id)),
      parents,
    );
  const lastChildren = new Map(parents.map((parent, index) => [parent, index]));
  const unfinished = new Set<number>();
  for (const [index, { branch, endedAt }] of visits.entries()) {
    const parent = parents[index] ?? -1;
    const isLast = branch === undefined ? lastChildren.get(parent) === index : endedAt === visits[parent]?.endedAt;
    if (parent < 0 || (isLast && unfinished.has(parent))) unfinished.add(index);
  }
  return unfinished;
}

function newNode(name: string): Trodden {
  return { name, visits: [], state: 'visited', inside: new Map(), ways: new Map() };
}

/** The run's root node as it stood in the visit `upTo`, or by default as it stands now. */
export function trailOf(run: Run, upTo?: number): Trodden | undefined {
  const visits = upTo === undefined ? run.visits : run.visits.slice(0, upTo + 1);
  const parents = parentsOf(run.visits);
  const active = new Set(run.active);
  const unfinished = new Set([...unfinishedIn(run, active, parents), ...withAncestors([upTo ?? -1], parents)]);
  const failed = withAncestors(
    indexesWhere(visits, ({ error, caught }) => Boolean(error) && !caught),
    parents,
  );
  const nodes: Trodden[] = [];
  /** For a visit to a graph, the node inside it that the run has come to. */
  const reached = new Map<number, string>();
  const go = (visit: number, to: string): void => {
    const from = reached.get(visit) ?? START;
    nodes[visit]?.ways.set(wayId(from, to), { from, to });
    reached.set(visit, to);
  };

  for (const [index, { id, name, path, depth, branch, error }] of visits.entries()) {
    const parent = parents[index] ?? -1;
    const node = nodes[parent]?.inside.get(name) ?? newNode(name);
    nodes[parent]?.inside.set(name, node);
    nodes.push(node);
    node.visits.push(index);
    if (parent >= 0 && branch === undefined && !visits[parent]?.subAgent) {
      // The later part of a run begins inside some visits, and does not say by which way the run came to them.
      if (run.partial && depth === index) reached.set(parent, name);
      else go(parent, name);
    }
    if (error) failed.add(index);
    if (failed.has(index)) node.state = 'failed';
    else if (active.has(id)) node.state = run.waiting.some((wait) => wait.node === path) ? 'waiting' : 'active';
  }
  for (const visit of reached.keys()) if (!unfinished.has(visit) && !failed.has(visit)) go(visit, FINISH);
  return nodes[0];
}
