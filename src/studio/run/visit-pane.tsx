// One visit: what went in, what it called, what came out, and what it did to storage.
import type { ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type { CallRow, RunView, Step, StorageChange, VisitRow } from '../../http/shapes.js';
import { callFacts, elapsed, visitLabel } from '../../operations/inspect/wording.js';
import type { Drafts } from '../api/events.js';
import { inlined } from '../api/inlined.js';
import { useApi } from '../api/queries.js';
import { isStillIn } from '../graph/trail.js';
import { changeQuery, linkTo } from '../location.js';
import { Badge } from '../ui/badges.js';
import { Comparison } from '../ui/comparison.js';
import { useFirst } from '../ui/screen.js';
import { Loaded, Notice } from '../ui/states.js';
import { useSettled } from '../ui/time.js';
import { Section, Text, Value } from '../ui/values.js';
import { withMarksShown } from '../ui/wording.js';
import { CALL_LOOKS, callTone } from './call-looks.js';
import { FailureBlock } from './failure.js';
import { InputAndOutput } from './run-details.js';

function CallCard({ call, draft }: { call: CallRow; draft: string | undefined }): ReactNode {
  const { id, kind, name, status, inputPreview, outputPreview, error } = call;
  const { icon: Icon } = CALL_LOOKS[kind];
  const outcome = error ? `${error.code}: ${error.message}` : outputPreview;
  return (
    <li className={`call-card ${callTone(call)}`}>
      <div className="row">
        <Icon className="toned" />
        <button type="button" className="text-button row-link" onClick={() => changeQuery({ step: id })}>
          {withMarksShown(name)}
        </button>
        <span className="faint pushed">{callFacts(call).join(' · ')}</span>
      </div>
      {inputPreview && <code className="faint clipped">{withMarksShown(inputPreview)}</code>}
      {status === 'pending' && draft && <p className="text streaming">{withMarksShown(draft)}</p>}
      {outcome && <p className="text">{withMarksShown(outcome)}</p>}
    </li>
  );
}

function Change({ of: { key, before, after } }: { of: StorageChange }): ReactNode {
  const isNew = before === undefined;
  const isRemoved = after === undefined;
  return (
    <div className="stack tight">
      <p className="row">
        <code>{key}</code>
        {isNew ? (
          <Badge tone="good">set</Badge>
        ) : isRemoved ? (
          <Badge tone="bad">removed</Badge>
        ) : (
          <Badge tone="accent">changed</Badge>
        )}
      </p>
      {isNew || isRemoved ? (
        <Value of={isNew ? after : before} />
      ) : (
        <Comparison before={before} after={after} titles={['Before', 'After']} />
      )}
    </div>
  );
}

function StepValues({ step }: { step: Step }): ReactNode {
  const emitted = step.emitted.map(({ name, data }, index) => (
    <Section key={index} title={name === 'reply' ? 'Reply to the user' : `Emitted ${name}`}>
      <Value of={data} />
    </Section>
  ));
  if (!step.known) {
    return (
      <>
        {emitted}
        <Notice tone="neutral">
          <Text>{step.reason}</Text>
        </Notice>
      </>
    );
  }
  return (
    <>
      <Section title="Input">
        <Value of={step.input} />
      </Section>
      {emitted}
      {step.ending === 'returned' && (
        <Section title="Output">
          <Value of={step.output} />
        </Section>
      )}
      <Section title="Storage">
        {step.changes.map((change) => (
          <Change key={change.key} of={change} />
        ))}
        {step.changes.length === 0 && <p className="faint">No change{step.ending === 'open' && ' so far'}</p>}
      </Section>
    </>
  );
}

function Reenacted({ run, visit }: { run: RunView; visit: VisitRow }): ReactNode {
  // What an open run is still inside changes. The rest changes only with a resume or a migration.
  const version = [
    run.startedAt,
    run.resumes.length,
    run.migrations?.length,
    isStillIn(run, visit) && run.visits.length,
  ].join();
  // A step that is only passed, by a held key or by a run that races on, is not asked for.
  const enabled = useSettled(inlined ? 0 : 80);
  const step = useApi('GET /api/runs/:id/step', { of: run.id, query: { visit: visit.id } }, { version, enabled });
  return (
    <Loaded from={step} what="This step" waiting="Re-enacting the run…">
      {(data) => <StepValues step={data} />}
    </Loaded>
  );
}

interface Props {
  run: RunView;
  visit: VisitRow;
  drafts: Drafts;
  /** The run's own input and output are shown, which need no re-enactment. */
  isOverview: boolean;
}

export function VisitPane({ run, visit, drafts, isOverview }: Props): ReactNode {
  const { path, startedAt, endedAt, error, caught, subAgent, skipped } = visit;
  const [calls, moreCalls] = useFirst(visit.calls, 20);
  return (
    <>
      <div className="pane-bar">
        <h2 className="clipped">{isOverview ? 'The whole run' : withMarksShown(visitLabel(visit))}</h2>
        <span className="faint clipped path" title={path}>
          {withMarksShown(path)}
        </span>
        {!isStillIn(run, visit) && <span className="faint number pushed">{elapsed(endedAt - startedAt)}</span>}
      </div>
      <div className="pane-body stack" tabIndex={0}>
        {error && (
          <Section title={caught ? 'Failure, caught by attempt()' : 'Failure'}>
            <FailureBlock of={error} />
          </Section>
        )}
        {subAgent && (
          <p>
            Runs the sub-agent <b>{subAgent.agent}</b>
            {!inlined && (
              <>
                {' '}
                as <a href={linkTo(['runs', subAgent.id])}>a run of its own</a>
              </>
            )}
            .
          </p>
        )}
        {calls.length > 0 && (
          <Section title="Calls">
            <ul className="stack tight">
              {calls.map((call) => (
                <CallCard key={call.id} call={call} draft={drafts.get(call.id)} />
              ))}
            </ul>
            {moreCalls}
          </Section>
        )}
        {isOverview ? <InputAndOutput run={run} /> : <Reenacted run={run} visit={visit} />}
        {skipped && (
          <p className="faint">After it came {counted(skipped, 'node')} with no call, too many to be recorded.</p>
        )}
      </div>
    </>
  );
}
