// A run's graph, timeline and chosen step, side by side. A step is one visit to a node.
import { ChevronLeft, ChevronRight, Hourglass } from 'lucide-react';
import { useEffect, useEffectEvent, useMemo, type ReactNode } from 'react';
import type { GraphDescription } from '../../graph/describe.js';
import type { RunView } from '../../http/shapes.js';
import type { Drafts } from '../api/events.js';
import { GraphView } from '../graph/graph-view.js';
import { trailOf } from '../graph/trail.js';
import { changeQuery, usePlace } from '../location.js';
import { Button, IconButton } from '../ui/controls.js';
import { Contained, Empty } from '../ui/states.js';
import { CallPane } from './call-pane.js';
import { Timeline } from './timeline.js';
import { VisitPane } from './visit-pane.js';

/** Where an open run is, or where a closed one failed. Otherwise the run as a whole. */
function defaultStep({ visits, active, status }: RunView): number {
  const isOpen = status === 'running';
  const index = visits.findLastIndex(({ id, error, caught }) => (isOpen ? active.includes(id) : error && !caught));
  return status === 'completed' ? 0 : index >= 0 ? index : visits.length - 1;
}

function useArrowKeys(move: (by: number) => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isTaken = (event.target as Element).closest('input, textarea, select, dialog, .graph-scroll');
    if (!by || isTaken || event.altKey || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    move(by);
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

interface Props {
  run: RunView;
  graph: GraphDescription | undefined;
  drafts: Drafts;
}

export function Steps({ run, graph, drafts }: Props): ReactNode {
  const { visits } = run;
  const { query } = usePlace();
  const named = visits.findIndex(({ id, calls }) => id === query.step || calls.some((call) => call.id === query.step));
  const isChosen = named >= 0;
  const step = isChosen ? named : defaultStep(run);
  const visit = visits[step];
  const call = visit?.calls.find(({ id }) => id === query.step);

  const whole = useMemo(() => trailOf(run), [run]);
  const trail = useMemo(() => (isChosen ? trailOf(run, step) : whole), [run, isChosen, step, whole]);
  const choose = (id: string | undefined): void => changeQuery({ step: id });
  const goTo = (index: number): void => choose((visits[index] ?? visit)?.id);
  useArrowKeys((by) => goTo(step + by));

  /** The node's latest visit up to the chosen step, or else its next one. */
  function chooseNode(path: string): void {
    const upTo = isChosen ? step : visits.length;
    const latest = visits.findLast((one, index) => one.path === path && index <= upTo);
    choose((latest ?? visits.find((one) => one.path === path) ?? visit)?.id);
  }

  if (!visit) {
    return (
      <div className="card">
        <Empty icon={Hourglass} title="No node has been entered">
          {run.status === 'running' && <p>The run begins when a worker takes it. Is one running on this task queue?</p>}
        </Empty>
      </div>
    );
  }
  return (
    <div className="panes">
      <section className="card pane graph-pane">
        <Contained what="The graph">
          <GraphView
            graph={graph}
            whole={whole}
            trail={trail}
            chosen={isChosen || step > 0 ? visit.path : undefined}
            onChoose={chooseNode}
          />
        </Contained>
      </section>
      <section className="card pane timeline-pane">
        <div className="pane-bar stepper">
          <IconButton
            icon={ChevronLeft}
            label="Previous step (←)"
            disabled={step === 0}
            onClick={() => goTo(step - 1)}
          />
          <IconButton
            icon={ChevronRight}
            label="Next step (→)"
            disabled={step === visits.length - 1}
            onClick={() => goTo(step + 1)}
          />
          <input
            type="range"
            aria-label="Step"
            min={1}
            max={visits.length}
            value={step + 1}
            onChange={({ target }) => goTo(target.valueAsNumber - 1)}
          />
          <span className="faint number">
            {step + 1} of {visits.length}
          </span>
          <Button look="quiet" disabled={!isChosen} onClick={() => choose(undefined)}>
            {run.status === 'running' ? 'Follow' : 'Whole run'}
          </Button>
        </div>
        <Timeline run={run} chosen={call?.id ?? visit.id} onChoose={choose} />
      </section>
      <section className="card pane step-pane" aria-label="The chosen step">
        <Contained key={call?.id ?? visit.id} what="This step">
          {call ? (
            <CallPane run={run} call={call} visit={visit} draft={drafts.get(call.id)} />
          ) : (
            <VisitPane run={run} visit={visit} drafts={drafts} isOverview={!isChosen && step === 0} />
          )}
        </Contained>
      </section>
    </div>
  );
}
