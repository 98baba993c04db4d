// Every visit and call of a run, with the time that it took. Only the rows in view are drawn.
import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useMemo, useRef, type KeyboardEvent, type ReactNode } from 'react';
import type { CallRow, RunView, VisitRow } from '../../http/shapes.js';
import { elapsed, visitLabel } from '../../operations/inspect/wording.js';
import { useSession } from '../api/queries.js';
import { isStillIn } from '../graph/trail.js';
import { useNow } from '../ui/time.js';
import { withMarksShown } from '../ui/wording.js';
import { CALL_LOOKS, callTone } from './call-looks.js';

const ROW_HEIGHT = 26;
const INDENT = 12;
const MAX_INDENTED = 10;
const PAGE = 15;

type Row = { id: string; depth: number; visit: VisitRow; call?: CallRow };

function rowsOf({ visits }: RunView): Row[] {
  return visits.flatMap((visit) => [
    { id: visit.id, depth: visit.depth, visit },
    ...visit.calls.map((call) => ({ id: call.id, depth: visit.depth + 1, visit, call })),
  ]);
}

function Label({ row: { visit, call } }: { row: Row }): ReactNode {
  if (!call) {
    return (
      <span className="clipped">
        {withMarksShown(visitLabel(visit))} {visit.error && <span className="toned">{visit.error.code}</span>}
      </span>
    );
  }
  const { icon: Icon, name } = CALL_LOOKS[call.kind];
  return (
    <>
      <Icon className="toned" aria-label={name} />
      <span className="clipped">
        {withMarksShown(call.kind === 'approval' ? `approval of ${call.name}` : call.name)}{' '}
        {call.error && <span className="toned">{call.error.code}</span>}
      </span>
    </>
  );
}

interface Props {
  run: RunView;
  chosen: string;
  onChoose: (id: string | undefined) => void;
}

export function Timeline({ run, chosen, onChoose }: Props): ReactNode {
  const rows = useMemo(() => rowsOf(run), [run]);
  const index = rows.findIndex(({ id }) => id === chosen);
  const frame = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
    paddingStart: 4,
    paddingEnd: 4,
    // The calls of a visit are below it.
    scrollPaddingEnd: 2 * ROW_HEIGHT,
  });
  useEffect(() => void list.scrollToIndex(index), [list, index]);

  const now = useNow(1_000);
  const isGoingOn = useSession().isLive && run.status === 'running';
  const { startedAt: start = 0, endedAt: lastSeen = 0 } = run.visits[0] ?? {};
  const end = isGoingOn ? Math.max(now, lastSeen) : lastSeen;
  const share = (milliseconds: number): string => `${(100 * milliseconds) / Math.max(1, end - start)}%`;

  function move(event: KeyboardEvent): void {
    const all = rows.length;
    const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE, PageDown: PAGE, Home: -all, End: all }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    onChoose(rows[Math.max(0, Math.min(all - 1, index + by))]?.id);
  }

  return (
    <div
      ref={frame}
      className="timeline"
      role="listbox"
      aria-label="Timeline"
      aria-activedescendant={`row-${index}`}
      tabIndex={0}
      onKeyDown={move}
    >
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map((item) => {
          const row = rows[item.index] as Row;
          const { visit, call } = row;
          const { startedAt } = call ?? visit;
          const endedAt = call ? (call.endedAt ?? end) : isStillIn(run, visit) ? end : visit.endedAt;
          const tone = call ? callTone(call) : visit.error && (visit.caught ? 'warn' : 'bad');
          return (
            <div
              key={item.key}
              id={`row-${item.index}`}
              role="option"
              aria-selected={item.index === index}
              aria-posinset={item.index + 1}
              aria-setsize={rows.length}
              className={`timeline-row ${call ? `call ${call.status}` : 'visit'} ${tone ?? 'plain'}`}
              style={{ top: item.start }}
              onClick={() => onChoose(row.id)}
            >
              <span className="timeline-label" style={{ paddingLeft: Math.min(row.depth, MAX_INDENTED) * INDENT }}>
                <Label row={row} />
              </span>
              <span className="track">
                <span style={{ left: share(startedAt - start), width: share(endedAt - startedAt) }} />
              </span>
              <span className="faint number">{elapsed(endedAt - startedAt)}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
