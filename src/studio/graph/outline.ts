// The boxes and arrows to draw: what the code declares, if it is at hand, and whatever else a run went through.
import type { GraphDescription, NodeDescription, NodeUse } from '../../graph/describe.js';
import { wayId, type Trodden } from './trail.js';

/** Groups are opened from the outside in until there are this many boxes. A shared subgraph can have billions of paths. */
const MAX_BOXES = 400;

export interface Arrow {
  from: string;
  to: string;
  label?: string;
}

export interface Box {
  name: string;
  path: string;
  /** Such as "parallel" or "saga". */
  note: string;
  /** Absent if nothing is inside it. */
  isOpen?: boolean;
  boxes: Box[];
  arrows: Arrow[];
}

interface Pending {
  box: Box;
  code?: NodeDescription;
  trodden?: Trodden;
  /** The code of the boxes around it. */
  outer: readonly (NodeDescription | undefined)[];
}

const KINDS: Partial<Record<NodeDescription['kind'], string>> = {
  parallel: 'parallel',
  map: 'map',
  subAgent: 'sub-agent',
};

function newBox(name: string, path: string, code?: NodeDescription, use?: NodeUse): Box {
  const notes = [code && KINDS[code.kind], ...(use?.wrappers ?? []).filter((wrapper) => wrapper !== 'transform')];
  return { name, path, note: notes.filter(Boolean).join(', '), boxes: [], arrows: [] };
}

/** One arrow for each pair of nodes that an edge joins, or that the run went between. */
function arrowsIn({ code, trodden }: Pending, declared: readonly (NodeDescription | undefined)[]): Arrow[] {
  const nameOf = (end: number | string): string => (typeof end === 'string' ? end : (declared[end]?.name ?? ''));
  const arrows = new Map<string, Arrow>();
  for (const edge of code?.edges ?? []) {
    const [from, to] = [nameOf(edge.from), nameOf(edge.to)];
    const label = [arrows.get(wayId(from, to))?.label, edge.label].filter(Boolean).join(', ');
    arrows.set(wayId(from, to), { from, to, label });
  }
  for (const [id, way] of trodden?.ways ?? []) if (!arrows.has(id)) arrows.set(id, way);
  return [...arrows.values()];
}

/** `choices` has the groups that the user has opened or closed, by path. */
export function outlineOf(
  described: GraphDescription | undefined,
  trail: Trodden | undefined,
  choices: ReadonlyMap<string, boolean>,
): Box | undefined {
  const rootCode = described?.nodes[described.root.node];
  const name = trail?.name ?? rootCode?.name;
  if (name === undefined) return undefined;
  const code = rootCode?.name === name ? rootCode : undefined;
  const root = newBox(name, name, code, code && described?.root);
  const queue: Pending[] = [{ box: root, code, trodden: trail, outer: [] }];

  for (const pending of queue) {
    const { box, code, trodden, outer } = pending;
    const declared = (code?.children ?? []).map((use) => described?.nodes[use.node]);
    const names = new Set([...declared.map((node) => node?.name ?? ''), ...(trodden?.inside.keys() ?? [])]);
    if (names.size === 0) continue;
    // A graph that contains itself is opened only as deep as the run went.
    const repeats = !trodden && outer.includes(code);
    const fits = !repeats && !code?.composite && queue.length + names.size <= MAX_BOXES;
    box.isOpen = box === root || (choices.get(box.path) ?? fits);
    if (!box.isOpen) continue;
    box.arrows = arrowsIn(pending, declared);
    for (const inner of names) {
      const index = declared.findIndex((node) => node?.name === inner);
      const made = newBox(inner, `${box.path}/${inner}`, declared[index], code?.children[index]);
      box.boxes.push(made);
      queue.push({ box: made, code: declared[index], trodden: trodden?.inside.get(inner), outer: [...outer, code] });
    }
  }
  return root;
}
