// Which node of a graph stands for a path of an earlier graph, by the names that nodes declare.
import { outerOf } from '../format/ids.js';
import type { GraphNode } from './node.js';
import type { GraphProblem } from './validate.js';
import { childrenOf, everyNode } from './walk.js';

/** A node where it stands, with every path that it may have had, its present one first. */
export interface PlacedNode {
  readonly node: GraphNode;
  readonly paths: readonly string[];
  readonly outer?: PlacedNode;
}

/** A path may start at the strategy, or at any graph around the node. */
function formerPaths(name: string, outer: PlacedNode | undefined): string[] {
  if (!outer) return [name];
  const beside = outer.paths.map((path) => `${path}/${name}`);
  return name.includes('/') ? [...beside, ...formerPaths(name, outer.outer)] : beside;
}

export function placeNode(node: GraphNode, outer?: PlacedNode): PlacedNode {
  const own = outer ? outer.paths.map((path) => `${path}/${node.name}`) : [node.name];
  const former = node.formerNames.flatMap((name) => formerPaths(name, outer));
  return { node, outer, paths: former.length === 0 ? own : [...new Set([...own, ...former])] };
}

/** The nodes of a strategy, by the paths that they have and have had. */
export class Renames {
  private readonly byPath = new Map<string, PlacedNode>();
  private readonly leadsToRename = new Map<GraphNode, boolean>();
  /** Two nodes that claim one path. */
  readonly conflicts: GraphProblem[] = [];

  constructor(strategy: GraphNode) {
    if (this.hasRenameIn(strategy)) this.add(placeNode(strategy));
    else this.byPath.set(strategy.name, placeNode(strategy));
  }

  private hasRenameIn(root: GraphNode): boolean {
    const has = this.leadsToRename.get(root) ?? [...everyNode(root).keys()].some((node) => node.formerNames.length > 0);
    this.leadsToRename.set(root, has);
    return has;
  }

  /** Only as deep as renames go, since a graph that uses its subgraphs many times has very many paths. */
  private add(placed: PlacedNode): void {
    const [own = ''] = placed.paths;
    for (const path of placed.paths) {
      const other = this.byPath.get(path);
      if (other && other.paths[0] !== own) this.noteConflict(path, placed, other);
      if (!other || path === own) this.byPath.set(path, placed);
    }
    if (this.hasRenameIn(placed.node)) for (const child of childrenOf(placed.node)) this.add(placeNode(child, placed));
  }

  private noteConflict(path: string, one: PlacedNode, other: PlacedNode): void {
    const [claimant, rival] = one.paths[0] === path ? [other, one] : [one, other];
    const node = claimant.paths[0] ?? '';
    // What lies inside two such nodes collides too, and says nothing new.
    if (this.conflicts.some((known) => node === known.node || node.startsWith(`${known.node}/`))) return;
    const how = rival.paths[0] === path ? `a node still has that path` : `so does ${rival.paths[0]}`;
    const message = `It says that it was renamed from ${path}, and ${how}. Only one node can stand for it: take it out of a renamedFrom().`;
    this.conflicts.push({ node, message });
  }

  /** For a path inside a function node, which runs nodes that no graph lists, that function node. */
  find(path: string): PlacedNode | undefined {
    const known = this.byPath.get(path);
    const outer = !known && path.includes('/') && this.find(outerOf(path));
    if (!outer) return known;
    if (outer.node.core.definition.kind === 'function') return outer;
    // A name may hold a slash.
    const inner = childrenOf(outer.node).map((child) => placeNode(child, outer));
    return inner.find(({ paths }) => paths.includes(path));
  }

  /** The nodes that declare an earlier name, with the paths that each such name may mean. */
  *declared(): Iterable<{ node: string; name: string; paths: string[] }> {
    for (const { node, outer, paths } of new Set(this.byPath.values()))
      for (const name of node.formerNames) yield { node: paths[0] ?? '', name, paths: formerPaths(name, outer) };
  }
}
