// A write that may or may not have taken effect, and the form on which a person says which.
import { TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Doubt, Outcome } from '../../http/shapes.js';
import { useAction, useSession } from '../api/queries.js';
import { request } from '../api/requests.js';
import { blankValueOf, SchemaFields } from '../forms/schema-fields.js';
import { isWriteAgain, useResumePlan } from '../run/resume-plan.js';
import { Badge } from '../ui/badges.js';
import { Button, Form } from '../ui/controls.js';
import { Loading, Notice, Refusal } from '../ui/states.js';
import { Facts, PlainValue, Text } from '../ui/values.js';
import { inWords, momentText } from '../ui/wording.js';
import { Card, Closing } from './card.js';

/** The tool of an entry that stands for whatever an expired history held. */
const ANY_TOOL = '*';

interface StageProps {
  doubt: Doubt;
  onBack: () => void;
}

function ResultForm({ doubt, onBack, onNext }: StageProps & { onNext: (outcome: Outcome) => void }): ReactNode {
  const schema = doubt.entry.resultSchema ?? {};
  const [result, setResult] = useState(() => blankValueOf(schema));
  return (
    <Form onSubmit={() => onNext({ happened: true, result })}>
      <p>Enter what the other system shows for it. The task goes on with this.</p>
      <SchemaFields
        label="Result"
        schema={schema}
        value={result}
        onChange={setResult}
        optional={!doubt.entry.resultSchema}
      />
      <div className="decision">
        <Button type="submit" look="primary">
          Continue
        </Button>
        <Button onClick={onBack}>Back</Button>
      </div>
    </Form>
  );
}

interface ConfirmProps extends StageProps {
  outcome: Outcome;
  busy: boolean;
  /** `segment` is that of the plan which was shown. */
  onConfirm: (segment?: string) => void;
}

function Confirmation({ outcome, busy, onConfirm, onBack, children }: ConfirmProps & { children: string }): ReactNode {
  return (
    <>
      <Notice tone="warn">
        <b>You are saying that it {outcome.happened ? 'went through' : 'did not go through'}.</b>
        <Text>{children}</Text>
      </Notice>
      <div className="decision">
        <Button disabled={busy} onClick={onBack}>
          Back
        </Button>
        <Button look="primary" busy={busy} onClick={() => onConfirm()}>
          Confirm
        </Button>
      </div>
    </>
  );
}

/** A closed run is settled by resuming it, so the person is first told what that would do again. */
function ResumeConfirmation(props: ConfirmProps): ReactNode {
  const { doubt, outcome, onBack } = props;
  const plan = useResumePlan(doubt.runId, { settle: { [doubt.entry.id]: outcome } });
  if (plan.isPending) return <Loading>Working out what would follow…</Loading>;
  if (plan.error) {
    return (
      <>
        <Refusal error={plan.error} />
        <div className="decision">
          <Button onClick={onBack}>Back</Button>
        </div>
      </>
    );
  }
  const again = plan.data.calls.filter(isWriteAgain).map(({ name = '' }) => inWords(name));
  const repeats =
    again.length > 0 ? `These are tried again: ${again.join(', ')}.` : 'Nothing that it has done is done twice.';
  return (
    <Confirmation
      {...props}
      onConfirm={() => props.onConfirm(plan.data.segment)}
    >{`The task had ended, and is taken up again from this point. ${repeats}`}</Confirmation>
  );
}

/** Two kinds of doubt are not about whether the call went through, and to answer that would say something else. */
function wordingOf({ tool, undoing }: Doubt['entry']): { title: string; about: string; needsEngineer?: true } {
  if (tool === ANY_TOOL) {
    const about = 'The server no longer has a part of its history, so nobody knows what it did then.';
    return { title: 'What has this task done?', about, needsEngineer: true };
  }
  const lookUp = 'no clear answer came back. Look it up in the system that it was sent to.';
  if (!undoing) return { title: `Did “${inWords(tool)}” go through?`, about: `It was started, but ${lookUp}` };
  const about = `It went through, and was then to be undone, but ${lookUp}`;
  return { title: `Was “${inWords(tool)}” undone?`, about, needsEngineer: true };
}

export function DoubtCard({ doubt, isGone }: { doubt: Doubt; isGone?: boolean }): ReactNode {
  const { runId, entry, tool, status } = doubt;
  const { mayOperate, isLive } = useSession();
  const [stage, setStage] = useState<'result' | Outcome>();
  const isOpen = status === 'running';
  const settle = useAction<Outcome & { segment?: string }>(({ segment, ...found }) => {
    const outcome = { ...found, triedAt: entry.triedAt };
    return isOpen
      ? request('POST /api/runs/:id/settle', { of: runId, body: { entry: entry.id, ...outcome } })
      : request('POST /api/runs/:id/resume', { of: runId, body: { segment, settle: { [entry.id]: outcome } } });
  });
  const { title, about, needsEngineer } = wordingOf(entry);
  const isClosed = settle.isSuccess || (isGone === true && !settle.isPending);
  const shared = { doubt, onBack: () => setStage(undefined) };

  function controls(): ReactNode {
    if (settle.isSuccess)
      return <Closing isOwn>Recorded: it {settle.variables.happened ? 'went' : 'did not go'} through.</Closing>;
    if (isClosed) return <Closing>This no longer needs checking.</Closing>;
    if (needsEngineer)
      return <Closing>An engineer has to settle this, with “polder {isOpen ? 'settle' : 'resume --settle'}”.</Closing>;
    if (!mayOperate)
      return <Closing>{isLive ? 'Only an operator can say what happened.' : 'This is a saved copy.'}</Closing>;
    if (stage === 'result') return <ResultForm {...shared} onNext={setStage} />;
    if (stage) {
      const confirming = {
        ...shared,
        outcome: stage,
        busy: settle.isPending,
        onConfirm: (segment?: string) => settle.mutate({ ...stage, segment }),
      };
      if (!isOpen) return <ResumeConfirmation {...confirming} />;
      return (
        <Confirmation {...confirming}>
          {stage.happened ? 'It will not be done again.' : 'The agent may then try it again.'}
        </Confirmation>
      );
    }
    return (
      <div className="decision">
        <Button onClick={() => setStage('result')}>It went through</Button>
        <Button onClick={() => setStage({ happened: false })}>It did not</Button>
      </div>
    );
  }

  const badge = (
    <Badge tone={isClosed ? 'neutral' : 'warn'} icon={TriangleAlert}>
      Outcome unknown
    </Badge>
  );
  return (
    <Card of={doubt} badges={badge} title={title} isClosed={isClosed}>
      <p className="faint description">{about}</p>
      {entry.args !== undefined && (
        <div className="particulars">
          <PlainValue of={entry.args} schema={tool?.parameters} />
        </div>
      )}
      <div className="small-print">
        <Facts
          of={
            entry.tool === ANY_TOOL
              ? [
                  ['Missing', entry.node],
                  ['Ledger entry', entry.id],
                ]
              : [
                  ['Started', momentText(entry.madeAt)],
                  [entry.undoing ? 'Ledger entry' : 'Idempotency key', entry.id],
                ]
          }
        />
      </div>
      {controls()}
      <Refusal error={settle.error} />
    </Card>
  );
}
