// Where boxes and arrows go. dagre cannot draw an edge to a cluster, so each graph is laid out alone, and is then one box.
import * as dagre from '@dagrejs/dagre';
import { shorten } from '../../core/text.js';
import { withMarksShown } from '../ui/wording.js';
import type { Arrow, Box } from './outline.js';
import { FINISH, START } from './trail.js';

export const HEAD_HEIGHT = 30;
export const PADDING = 12;
export const TOGGLE_WIDTH = 16;
const END_SIZE = 10;
const LOOP_SIZE = 18;
const MAX_LABEL = 32;
/** Past this many arrows the best ranking takes seconds. */
const MAX_FOR_BEST_RANKING = 150;

interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

/** `x` and `y` are a centre, from the corner of the box around it. */
export interface Placed extends Size, Point {
  box: Box;
  label: string;
  boxes: Placed[];
  ends: (Point & { name: string })[];
  lines: (Arrow & Point & { curve: string })[];
}

interface Graph {
  setGraph(options: object): Graph;
  setNode(id: string, box: object): void;
  setEdge(from: string, to: string, line: object): void;
  graph(): Partial<Size>;
}

// Its own declarations do not resolve under Node's module rules.
const { graphlib, layout } = dagre as { graphlib: { Graph: new () => Graph }; layout: (graph: Graph) => void };

const ruler = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;

function textWidth(text: string): number {
  ruler.font = '500 12px Inter, system-ui, sans-serif';
  return Math.ceil(ruler.measureText(text).width);
}

function labelWidth(label = ''): number {
  return textWidth(label) * 0.85;
}

function curveThrough(points: readonly Point[]): string {
  const at = ({ x, y }: Point): string => `${x.toFixed(1)},${y.toFixed(1)}`;
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${at(point)}`;
    return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return steps.join(' ');
}

/** dagre leaves room for an edge from a node to itself, but its points for one are not on the node. */
function loopAt({ x, y, width }: Placed, textRoom: number): Point & { points: Point[] } {
  const [side, far] = [x + width / 2, x + width / 2 + LOOP_SIZE];
  const points = [
    { x: side, y: y + 7 },
    { x: far, y: y + 9 },
    { x: far, y: y - 7 },
    { x: side, y: y - 3 },
  ];
  return { x: far + 4 + textRoom / 2, y, points };
}

/** The inside of a box, with `minWidth` at least. */
function arrange({ boxes: inner, arrows }: Box, minWidth: number): Pick<Placed, 'boxes' | 'ends' | 'lines'> & Size {
  const boxes = inner.map(place);
  const ends = [START, FINISH]
    .filter((name) => arrows.some(({ from, to }) => from === name || to === name))
    .map((name) => ({ name, width: END_SIZE, height: END_SIZE, x: 0, y: 0 }));
  const lines = arrows.map((arrow) => {
    const label = arrow.label && withMarksShown(shorten(arrow.label, MAX_LABEL));
    const room = label ? { width: labelWidth(label), height: 12, labelpos: 'r', labeloffset: 6 } : {};
    return { ...arrow, ...room, label, x: 0, y: 0, points: [] as Point[] };
  });

  const ranker = arrows.length > MAX_FOR_BEST_RANKING ? 'tight-tree' : 'network-simplex';
  const graph = new graphlib.Graph().setGraph({ nodesep: 18, ranksep: 24, edgesep: 14, ranker });
  // A name such as "constructor" is no safe key for dagre.
  const id = (name: string): string => `node ${name}`;
  for (const end of ends) graph.setNode(id(end.name), end);
  for (const placed of boxes) graph.setNode(id(placed.box.name), placed);
  for (const line of lines) graph.setEdge(id(line.from), id(line.to), line);
  layout(graph);
  for (const line of lines) {
    const own = line.from === line.to && boxes.find(({ box }) => box.name === line.from);
    if (own) Object.assign(line, loopAt(own, labelWidth(line.label)));
  }

  const { width = 0, height = 0 } = graph.graph();
  const outerWidth = Math.max(minWidth, width + 2 * PADDING);
  const moved = <P extends Point>(point: P): P => ({
    ...point,
    x: point.x + (outerWidth - width) / 2,
    y: point.y + HEAD_HEIGHT + 2,
  });
  return {
    width: outerWidth,
    height: HEAD_HEIGHT + 2 + height + PADDING,
    boxes: boxes.map(moved),
    ends: ends.map(moved),
    lines: lines.map((line) => ({ ...moved(line), curve: curveThrough(line.points.map(moved)) })),
  };
}

export function place(box: Box): Placed {
  const label = withMarksShown(shorten(box.name, MAX_LABEL));
  const toggle = box.isOpen === undefined ? 0 : TOGGLE_WIDTH;
  const width = textWidth(box.note ? `${label}  ${box.note}` : label) + 2 * PADDING + toggle;
  const closed = { box, label, x: 0, y: 0, width, height: HEAD_HEIGHT, boxes: [], ends: [], lines: [] };
  return box.isOpen ? { ...closed, ...arrange(box, width) } : closed;
}
