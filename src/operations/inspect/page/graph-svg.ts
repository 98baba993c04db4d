// Lays out each graph by itself, and draws it inside the box of its node.
import * as dagre from '@dagrejs/dagre';
import { shorten } from '../../../core/text.js';
import { visitsIn } from '../report.js';
import { hasFailed, type Shape } from './graph-shape.js';
import { markup, type Markup } from './markup.js';

interface Drawing {
  width: number;
  height: number;
  svg: Markup;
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

/** In a monospaced font, where East Asian characters take two cells. */
function textWidth(text: string): number {
  return 7.3 * (text.length + (text.match(/[\u1100-\uffff]/g)?.length ?? 0));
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

function drawInside({ inside, edges }: Shape): Drawing {
  const graph = new graphlib.Graph().setGraph({ nodesep: 16, ranksep: 22, edgesep: 12 });
  const ids = new Map(inside.map(({ name }, index) => [name, `n${index}`]));
  const id = (name: string): string => ids.get(name) ?? '';
  const boxes = inside.map((shape) => ({ ...draw(shape), x: 0, y: 0, name: shape.name }));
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

function draw(shape: Shape): Drawing {
  const { name, visits, end, inside } = shape;
  if (end) {
    const radius = END_SIZE / 2;
    return {
      width: END_SIZE,
      height: END_SIZE,
      svg: markup`<circle class="${end}" cx="${radius}" cy="${radius}" r="${radius}"/>`,
    };
  }
  const label = `${shorten(name, MAX_LABEL)}${visits.length > 1 ? ` ×${visits.length}` : ''}`;
  const state = visits.length === 0 ? 'unvisited' : visits.some(hasFailed) ? 'failed' : 'visited';
  const call = visits
    .flatMap(visitsIn)
    .flatMap(({ calls }) => calls)
    .at(-1);
  const inner = inside.length > 0 ? drawInside(shape) : undefined;
  const width = Math.max(textWidth(label), inner?.width ?? 0) + 2 * PADDING;
  const height = NODE_HEIGHT + (inner ? inner.height + PADDING : 0);
  const box = markup`<g class="node ${state} ${inner && 'group'}" data-node="${name}" ${call && markup`data-call="${call.number}"`}><rect width="${width}" height="${height}" rx="6"/><text x="${PADDING}" y="18">${label}</text></g>`;
  return {
    width,
    height,
    svg: markup`${box}${inner && markup`<g transform="translate(${(width - inner.width) / 2} ${NODE_HEIGHT})">${inner.svg}</g>`}`,
  };
}

export function graphSvg(shape: Shape): Markup {
  const { width, height, svg } = draw(shape);
  const arrow = (id: string): Markup =>
    markup`<marker id="${id}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>`;
  return markup`<svg role="img" aria-label="The graph, with the path taken" width="${width + 4}" viewBox="-2 -2 ${width + 4} ${height + 4}"><defs>${arrow('arrow')}${arrow('arrow-taken')}</defs>${svg}</svg>`;
}
