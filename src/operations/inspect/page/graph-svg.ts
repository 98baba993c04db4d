// Draws what a run visited and, if the code is at hand, what it did not. Each graph is laid out inside the box of its node.
import * as dagre from '@dagrejs/dagre';
import stringWidth from 'string-width';
import { shorten } from '../../../core/text.js';
import { nodeAt, type GraphDescription, type NodeDescription } from '../../../graph/describe.js';
import { visitsIn, type VisitReport } from '../report.js';
import { markup, type Markup } from './markup.js';

interface Drawing {
  width: number;
  height: number;
  svg: Markup;
}

/** A node's box, with every visit to it. */
interface Box {
  name: string;
  visits: readonly VisitReport[];
  code?: NodeDescription;
}

/** What is around a box. */
interface Scene {
  graph?: GraphDescription;
  /** The visits in which the run stopped, or still is. */
  unfinished: ReadonlySet<VisitReport>;
  /** The code of the boxes that hold this one. */
  outer: readonly (NodeDescription | undefined)[];
}

interface Arrow {
  from: string;
  to: string;
  taken: boolean;
  label?: string;
}

interface Point {
  x: number;
  y: number;
}

interface Graph {
  setGraph(options: object): Graph;
  setNode(id: string, box: object): void;
  setEdge(from: string, to: string, line: object): void;
  graph(): Partial<Drawing>;
}

// Its own declarations do not resolve under Node's module rules.
const { graphlib, layout } = dagre as { graphlib: { Graph: new () => Graph }; layout: (graph: Graph) => void };

const NODE_HEIGHT = 28;
const END_SIZE = 12;
const PADDING = 12;
const MAX_LABEL = 32;
const [START, FINISH] = ['nodeStart', 'nodeFinish'];

/** In a monospaced font, where East Asian characters take two cells. */
function textWidth(text: string): number {
  return 7.3 * stringWidth(text);
}

function curve(points: readonly Point[]): string {
  const at = ({ x, y }: Point): string => `${x.toFixed(1)},${y.toFixed(1)}`;
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${at(point)}`;
    return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return steps.join(' ');
}

function hasFailed(visit: VisitReport): boolean {
  return visitsIn(visit).some(({ error, caught }) => error && (!caught || error === visit.error));
}

function boxesIn({ visits }: Box, declared: readonly NodeDescription[]): Box[] {
  const inner = visits.flatMap(({ children, subAgent }) => (subAgent?.root ? [subAgent.root] : children));
  const names = new Set([...declared, ...inner].map(({ name }) => name));
  return [...names].map((name) => ({
    name,
    visits: inner.filter((visit) => visit.name === name),
    code: declared.find((node) => node.name === name),
  }));
}

/** One arrow for each pair of nodes that an edge joins, or that the run went between. */
function arrowsIn({ visits, code }: Box, declared: readonly NodeDescription[], { unfinished }: Scene): Arrow[] {
  const isWalked = visits.some(({ children }) => children.some(({ branch }) => branch === undefined));
  if (code?.kind !== 'graph' && !isWalked) return [];
  const arrows = new Map<string, Arrow>();
  const add = (arrow: Arrow): void => {
    const id = JSON.stringify([arrow.from, arrow.to]);
    arrows.set(id, { ...arrows.get(id), ...arrow });
  };
  const nameOf = (end: number | string): string => (typeof end === 'string' ? end : (declared[end]?.name ?? ''));
  for (const { from, to, label } of code?.edges ?? []) add({ from: nameOf(from), to: nameOf(to), taken: false, label });
  for (const visit of visits) {
    const finished = !unfinished.has(visit) && !hasFailed(visit);
    const path = [START, ...visit.children.map((child) => child.name), ...(finished ? [FINISH] : [])];
    path.slice(1).forEach((to, index) => add({ from: path[index] ?? START, to, taken: true }));
  }
  return [...arrows.values()];
}

/** The dot of a graph's start or finish, if an arrow touches it. */
function drawEnd(name: string, arrows: readonly Arrow[]): (Drawing & { name: string })[] {
  const touching = arrows.filter(({ from, to }) => from === name || to === name);
  if (touching.length === 0) return [];
  const state = touching.some(({ taken }) => taken) ? 'reached' : 'unreached';
  const radius = END_SIZE / 2;
  const svg = markup`<circle class="${state}" cx="${radius}" cy="${radius}" r="${radius}"/>`;
  return [{ name, width: END_SIZE, height: END_SIZE, svg }];
}

function drawInside(parent: Box, scene: Scene): Drawing | undefined {
  const { code, visits } = parent;
  const { graph: described, outer } = scene;
  // A graph that contains itself is opened only as deep as the run went.
  if (visits.length === 0 && outer.includes(code)) return undefined;
  const declared = described && code ? code.children.map((child) => nodeAt(described, child)) : [];
  const edges = arrowsIn(parent, declared, scene);
  const within = { ...scene, outer: [...outer, code] };
  const inside = [
    ...[START, FINISH].flatMap((end) => drawEnd(end, edges)),
    ...boxesIn(parent, declared).map((box) => ({ ...draw(box, within), name: box.name })),
  ];
  return inside.length > 0 ? arrange(inside, edges) : undefined;
}

function arrange(inside: readonly (Drawing & { name: string })[], edges: readonly Arrow[]): Drawing {
  const graph = new graphlib.Graph().setGraph({ nodesep: 16, ranksep: 22, edgesep: 12 });
  const ids = new Map(inside.map(({ name }, index) => [name, `n${index}`]));
  const id = (name: string): string => ids.get(name) ?? '';
  const boxes = inside.map((drawing) => ({ ...drawing, x: 0, y: 0 }));
  const lines = edges.map((edge) => {
    const label = edge.label && shorten(edge.label, MAX_LABEL);
    const room = label ? { width: textWidth(label) * 0.85, height: 12, labelpos: 'r' as const } : {};
    return { ...edge, ...room, label, x: 0, y: 0, points: [] as Point[] };
  });
  for (const box of boxes) graph.setNode(id(box.name), box);
  for (const line of lines) graph.setEdge(id(line.from), id(line.to), line);
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const svg = markup`${lines.map(
    ({ taken, points, label, x, y }) =>
      markup`<path class="edge ${taken && 'taken'}" d="${curve(points)}"/>${label && markup`<text class="label" x="${x}" y="${y}">${label}</text>`}`,
  )}${boxes.map((box) => markup`<g transform="translate(${box.x - box.width / 2} ${box.y - box.height / 2})">${box.svg}</g>`)}`;
  return { width, height, svg };
}

function draw(node: Box, scene: Scene): Drawing {
  const { name, visits } = node;
  const label = `${shorten(name, MAX_LABEL)}${visits.length > 1 ? ` ×${visits.length}` : ''}`;
  const ending = visits.some(hasFailed) ? 'failed' : 'visited';
  const state = visits.length === 0 ? 'unvisited' : ending;
  const call = visits
    .flatMap(visitsIn)
    .flatMap(({ calls }) => calls)
    .at(-1);
  const inner = drawInside(node, scene);
  const width = Math.max(textWidth(label), inner?.width ?? 0) + 2 * PADDING;
  const height = NODE_HEIGHT + (inner ? inner.height + PADDING : 0);
  const box = markup`<g class="node ${state} ${inner && 'group'}" data-node="${name}" ${call && markup`data-call="${call.number}"`}><rect width="${width}" height="${height}" rx="6"/><text x="${PADDING}" y="18">${label}</text></g>`;
  return {
    width,
    height,
    svg: markup`${box}${inner && markup`<g transform="translate(${(width - inner.width) / 2} ${NODE_HEIGHT})">${inner.svg}</g>`}`,
  };
}

export function graphSvg(root: VisitReport, unfinished: Scene['unfinished'], graph?: GraphDescription): Markup {
  const top = { name: root.name, visits: [root], code: graph && nodeAt(graph, graph.root) };
  const { width, height, svg } = draw(top, { graph, unfinished, outer: [] });
  const arrow = (id: string): Markup =>
    markup`<marker id="${id}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>`;
  return markup`<svg role="img" aria-label="The graph, with the path taken" width="${width + 4}" viewBox="-2 -2 ${width + 4} ${height + 4}"><defs>${arrow('arrow')}${arrow('arrow-taken')}</defs>${svg}</svg>`;
}
