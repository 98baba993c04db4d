import { Maximize, Minus, Plus, Workflow } from 'lucide-react';
import { useEffect, useLayoutEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import type { GraphDescription } from '../../graph/describe.js';
import { IconButton } from '../ui/controls.js';
import { Empty } from '../ui/states.js';
import { HEAD_HEIGHT, PADDING, place, TOGGLE_WIDTH, type Placed } from './layout.js';
import { outlineOf, type Box } from './outline.js';
import { FINISH, wayId, type Trodden } from './trail.js';

/** A graph is shrunk to fit its pane until its text would be too small, and then scrolls. */
const MIN_FITTED = 0.75;
const MARGIN = 36;

interface Marks {
  /** The path of the chosen node. */
  chosen?: string;
  /** Open runs, by the path of the node that they are at. */
  openRuns?: Record<string, number>;
  onChoose: (path: string) => void;
}

interface NodeProps extends Marks {
  placed: Placed;
  trodden?: Trodden;
  /** A run is shown, so a node that it has not come to is faint. */
  ofRun: boolean;
  onToggle?: (box: Box) => void;
  isRoot?: boolean;
}

function Tally({ text, right, tone }: { text: string; right: number; tone: string }): ReactNode {
  const width = 10 + 6.4 * text.length;
  return (
    <g className={`tally ${tone}`} transform={`translate(${right - Math.min(width / 2 + 2, 14)} -8)`}>
      <rect width={width} height={15} rx={7.5} />
      <text x={width / 2} y={7.5}>
        {text}
      </text>
    </g>
  );
}

function Toggle({ box, onToggle }: { box: Box; onToggle?: (box: Box) => void }): ReactNode {
  return (
    <g
      className="toggle"
      role="button"
      tabIndex={0}
      aria-label={`${box.isOpen ? 'Close' : 'Open'} ${box.name}`}
      onClick={() => onToggle?.(box)}
      onKeyDown={({ key }) => (key === 'Enter' || key === ' ') && onToggle?.(box)}
    >
      <rect x={4} y={5} width={20} height={20} rx={4} />
      <path d={box.isOpen ? 'M10 13l4 4 4-4' : 'M12 11l4 4-4 4'} />
    </g>
  );
}

/** A closed group stands for all that is inside it. */
function stateOf(trodden: Trodden, isOpen: boolean | undefined): string {
  if (isOpen || trodden.state !== 'visited') return trodden.state;
  const inner = [...trodden.inside.values()].map((node) => stateOf(node, false));
  return inner.find((state) => state === 'active' || state === 'waiting') ?? 'visited';
}

function NodeView({ placed, trodden, isRoot, ...shared }: NodeProps): ReactNode {
  const { box, label, width, height, boxes, ends, lines } = placed;
  const { chosen, openRuns = {}, ofRun, onChoose, onToggle } = shared;
  const standsFor = (path: string): boolean => path === box.path || (!box.isOpen && path.startsWith(`${box.path}/`));
  const here = Object.entries(openRuns).reduce((sum, [path, count]) => sum + (standsFor(path) ? count : 0), 0);
  const visits = trodden?.visits.length ?? 0;
  const state = trodden ? stateOf(trodden, box.isOpen) : ofRun ? 'unvisited' : here > 0 && 'waiting';
  const classes = ['node', state, box.isOpen && 'group', chosen !== undefined && standsFor(chosen) && 'chosen'];
  const hasToggle = box.isOpen !== undefined && !isRoot;
  const ways = [...(trodden?.ways.values() ?? [])];
  return (
    <>
      <g className={classes.filter(Boolean).join(' ')} data-path={box.path} onClick={() => onChoose(box.path)}>
        <title>{box.path}</title>
        <rect className="body" width={width} height={height} rx={7} />
        <rect className="ring" x={-3} y={-3} width={width + 6} height={height + 6} rx={10} />
        <text x={PADDING + (hasToggle ? TOGGLE_WIDTH - 2 : 0)} y={HEAD_HEIGHT / 2}>
          {label}
          {box.note && (
            <tspan className="note" dx={7}>
              {box.note}
            </tspan>
          )}
        </text>
        {visits > 1 && <Tally text={`×${visits}`} right={width} tone="" />}
        {here > 0 && <Tally text={`${here}`} right={width} tone="warn" />}
      </g>
      {hasToggle && <Toggle box={box} onToggle={onToggle} />}
      {lines.map(({ from, to, label, curve, x, y }) => {
        const look = trodden?.ways.has(wayId(from, to)) ? 'taken' : 'plain';
        return (
          <g key={wayId(from, to)}>
            <path className={`edge ${look}`} d={curve} markerEnd={`url(#arrow-${look})`} />
            {label && (
              <text className="edge-label" x={x} y={y}>
                {label}
              </text>
            )}
          </g>
        );
      })}
      {ends.map(({ name, x, y }) => {
        const look = ways.some(({ from, to }) => from === name || to === name) ? 'taken' : 'plain';
        return (
          <rect
            key={name}
            className={`end ${look}`}
            x={x - 5}
            y={y - 5}
            width={10}
            height={10}
            rx={name === FINISH ? 2 : 5}
          />
        );
      })}
      {boxes.map((inner) => (
        <g key={inner.box.name} transform={`translate(${inner.x - inner.width / 2} ${inner.y - inner.height / 2})`}>
          <NodeView {...shared} placed={inner} trodden={trodden?.inside.get(inner.box.name)} />
        </g>
      ))}
    </>
  );
}

/** Scrolls the pane alone: `scrollIntoView` would move the page too. */
function bringIntoView(pane: HTMLElement, target: Element): void {
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  const isInside =
    inner.top >= outer.top && inner.bottom <= outer.bottom && inner.left >= outer.left && inner.right <= outer.right;
  if (isInside) return;
  pane.scrollBy(inner.left + inner.width / 2 - outer.left - outer.width / 2, inner.top - outer.top - outer.height / 2);
}

interface Props extends Marks {
  graph?: GraphDescription;
  /** All that a run has been through, which decides the layout, so that nothing moves from one step to the next. */
  whole?: Trodden;
  /** The part of it that is marked. */
  trail?: Trodden;
}

export function GraphView({ graph, whole, trail, ...marks }: Props): ReactNode {
  const [choices, setChoices] = useState<ReadonlyMap<string, boolean>>(new Map());
  // As text, so that a live run's graph is laid out again only when it has a new box or arrow.
  const outline = useMemo(() => JSON.stringify(outlineOf(graph, whole, choices) ?? null), [graph, whole, choices]);
  const placed = useMemo(() => (outline === 'null' ? undefined : place(JSON.parse(outline) as Box)), [outline]);

  const pane = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width: 0, height: 0 });
  const [zoom, setZoom] = useState<number>();
  const hasGraph = placed !== undefined;
  useLayoutEffect(() => {
    const element = pane.current;
    if (!element) return;
    const measure = (): void => setRoom({ width: element.offsetWidth, height: element.offsetHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [hasGraph]);
  useEffect(() => {
    const target = pane.current?.querySelector('.chosen > text') ?? pane.current?.querySelector('.end');
    if (pane.current && target) bringIntoView(pane.current, target);
  }, [marks.chosen, room]);

  if (!placed) return <Empty icon={Workflow} title="No node has been entered" />;
  const fitted = Math.min(1, (room.width - MARGIN) / placed.width, (room.height - MARGIN) / placed.height);
  const scale = zoom ?? Math.max(MIN_FITTED, fitted);
  const toggle = (box: Box): void => setChoices(new Map(choices).set(box.path, !box.isOpen));
  return (
    <div className="graph">
      <div ref={pane} className="graph-scroll" tabIndex={0} role="group" aria-label="Graph">
        <svg
          width={placed.width * scale}
          height={placed.height * scale}
          viewBox={`0 0 ${placed.width} ${placed.height}`}
        >
          {['plain', 'taken'].map((look) => (
            <marker
              key={look}
              id={`arrow-${look}`}
              className={look}
              viewBox="0 0 8 8"
              refX={7}
              refY={4}
              markerWidth={7}
              markerHeight={7}
              markerUnits="userSpaceOnUse"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
          ))}
          <NodeView {...marks} placed={placed} trodden={trail} ofRun={whole !== undefined} onToggle={toggle} isRoot />
        </svg>
      </div>
      <div className="graph-zoom card">
        <IconButton icon={Minus} label="Zoom out" onClick={() => setZoom(Math.max(fitted / 2, scale / 1.25))} />
        <IconButton icon={Plus} label="Zoom in" onClick={() => setZoom(Math.min(2.5, scale * 1.25))} />
        <IconButton icon={Maximize} label="Fit the graph" onClick={() => setZoom(fitted)} />
      </div>
    </div>
  );
}
