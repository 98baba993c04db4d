// The graph to draw: what the run visited and, if the code is at hand, what it did not.
import type { GraphNode } from '../../../graph/node.js';
import { visitsIn, type VisitReport } from '../report.js';

export interface Shape {
  readonly name: string;
  readonly visits: readonly VisitReport[];
  /** Set for the start and the finish of a graph. */
  readonly end?: 'reached' | 'unreached';
  readonly inside: readonly Shape[];
  readonly edges: readonly { from: string; to: string; taken: boolean; label?: string }[];
}

const [START, FINISH] = ['nodeStart', 'nodeFinish'];

function innerVisits({ children, subAgent }: VisitReport): VisitReport[] {
  return subAgent?.root ? [subAgent.root] : children;
}

export function hasFailed(visit: VisitReport): boolean {
  return visitsIn(visit).some(({ error, caught }) => error && (!caught || error === visit.error));
}

/** `unfinished` are the visits in which the run stopped, or still is. */
export function shapeOf(
  name: string,
  visits: readonly VisitReport[],
  unfinished: ReadonlySet<VisitReport>,
  code?: GraphNode,
): Shape {
  const definition = code?.core.definition;
  const wiring = definition?.kind === 'graph' ? definition.wiring() : undefined;
  const declared =
    wiring?.nodes ??
    (definition?.kind === 'subAgent'
      ? [definition.agent.strategy]
      : definition && 'branches' in definition
        ? definition.branches
        : []);
  const inner = visits.flatMap(innerVisits);
  const names = new Set([...declared, ...inner].map((node) => node.name));
  const inside = [...names].map((one) =>
    shapeOf(
      one,
      inner.filter((visit) => visit.name === one),
      unfinished,
      declared.find((node) => node.name === one),
    ),
  );
  const isWalked = visits.some(({ children }) => children.some(({ branch }) => branch === undefined));
  if (!wiring && !isWalked) return { name, visits, inside, edges: [] };

  const edges = new Map<string, Shape['edges'][number]>();
  const add = (from: string, to: string, more: { taken: boolean; label?: string }): void => {
    const id = JSON.stringify([from, to]);
    edges.set(id, { ...edges.get(id), from, to, ...more });
  };
  for (const { from, to, label } of [...(wiring?.edgesFrom.values() ?? [])].flat())
    add(from.name, to.name, { taken: false, label });
  for (const visit of visits) {
    const finished = !unfinished.has(visit) && !hasFailed(visit);
    const path = [START, ...visit.children.map((child) => child.name), ...(finished ? [FINISH] : [])];
    path.slice(1).forEach((to, index) => add(path[index] ?? START, to, { taken: true }));
  }
  const ends = [START, FINISH].flatMap((end): Shape[] => {
    const touching = [...edges.values()].filter(({ from, to }) => from === end || to === end);
    const state = touching.some(({ taken }) => taken) ? 'reached' : 'unreached';
    return touching.length > 0 ? [{ name: end, visits: [], end: state, inside: [], edges: [] }] : [];
  });
  return { name, visits, inside: [...ends, ...inside], edges: [...edges.values()] };
}
