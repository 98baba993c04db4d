// The frame of one thing in the inbox.
import { Check } from 'lucide-react';
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import type { OfRun } from '../../http/shapes.js';
import { inlined } from '../api/inlined.js';
import { useApi, useSession } from '../api/queries.js';
import { linkTo } from '../location.js';
import { Labels } from '../ui/badges.js';
import { Loaded } from '../ui/states.js';
import { PlainValue } from '../ui/values.js';
import { inWords, withMarksShown } from '../ui/wording.js';

/** A longer question reads as a paragraph. */
const LONGEST_HEADLINE = 120;

interface Props {
  of: OfRun;
  badges: ReactNode;
  title: string;
  isClosed: boolean;
  children: ReactNode;
}

function TaskInput({ runId }: { runId: string }): ReactNode {
  const run = useApi('GET /api/runs/:id', { of: runId, query: { latest: true } }, { version: 'input' });
  return (
    <Loaded from={run} what="The task">
      {({ input }) => <PlainValue of={input} />}
    </Loaded>
  );
}

/** It is read only when it is opened. */
function Background({ runId }: { runId: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>What the task was given</summary>
      {isOpen && <TaskInput runId={runId} />}
    </details>
  );
}

export function Card({ of: { runId, agent, labels }, badges, title, isClosed, children }: Props): ReactNode {
  const { page } = useSession();
  const id = useId();
  const reference = withMarksShown(runId);
  const frame = useRef<HTMLElement>(null);
  const openHeight = useRef(0);
  // If it shrank as it closed, the next card's buttons would move under a finger.
  useLayoutEffect(() => {
    if (!frame.current) return;
    frame.current.style.minHeight = isClosed ? `${openHeight.current}px` : '';
    if (!isClosed) openHeight.current = frame.current.getBoundingClientRect().height;
  });
  return (
    <article ref={frame} className={`card inbox-card ${isClosed ? 'closed' : ''}`} aria-labelledby={id}>
      <div className="stack">
        <div className="stack tight">
          <div className="row">{badges}</div>
          <h2 id={id} className={`text ${title.length > LONGEST_HEADLINE ? 'long' : ''}`} dir="auto">
            {withMarksShown(title)}
          </h2>
        </div>
        {children}
      </div>
      <footer className="stack tight">
        <div className="row">
          <p className="dotted">
            <span>{inWords(agent)}</span>
            <span>
              {inlined ? reference : <a href={linkTo([page === 'inbox' ? 'inbox' : 'runs', runId])}>{reference}</a>}
            </span>
          </p>
          <Labels of={labels} />
        </div>
        <Background runId={runId} />
      </footer>
    </article>
  );
}

/** Stands where the buttons stood. It takes the focus that they had, if it follows the user's own decision. */
export function Closing({ isOwn, children }: { isOwn?: boolean; children: ReactNode }): ReactNode {
  return (
    <p
      className={`closing ${isOwn ? 'good toned' : 'faint'}`}
      role="status"
      tabIndex={-1}
      ref={isOwn ? takeFocus : undefined}
    >
      {isOwn && <Check />}
      {children}
    </p>
  );
}

function takeFocus(element: HTMLElement | null): void {
  element?.focus({ preventScroll: true });
}
