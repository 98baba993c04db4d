// A question or an approval, in words that need no knowledge of graphs.
import { CircleHelp, Clock, Pencil, UserCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { SchemaNode } from '../../core/schema-node.js';
import type { Decision, InboxRequest } from '../../http/shapes.js';
import { useAction, useSession } from '../api/queries.js';
import { request as send } from '../api/requests.js';
import { blankValueOf, SchemaFields } from '../forms/schema-fields.js';
import { Badge } from '../ui/badges.js';
import { Button, Field, Form } from '../ui/controls.js';
import { Refusal } from '../ui/states.js';
import { useNow } from '../ui/time.js';
import { PlainValue, Text } from '../ui/values.js';
import { fromNow, inWords, momentText } from '../ui/wording.js';
import { Card, Closing } from './card.js';

const SOON_MS = 3_600_000;
const FREE_TEXT: SchemaNode = { type: 'string', minLength: 1 };

type Choice = Decision extends infer One ? (One extends Decision ? Omit<One, 'requestId'> : never) : never;

interface FormProps {
  busy: boolean;
  decide: (choice: Choice) => void;
  /** Goes back to the card's first buttons, or on to declining. */
  leave: () => void;
}

function Deadline({ at }: { at: number }): ReactNode {
  const now = useNow(10_000);
  const left = at - now;
  return (
    <span className={`deadline pushed ${left < SOON_MS ? 'bad toned' : 'faint'}`} title={momentText(at)}>
      <Clock />
      {left <= 0 ? 'Time is up' : left < 60_000 ? 'Due within a minute' : `Due ${fromNow(at, now)}`}
    </span>
  );
}

function AnswerForm({ schema, busy, decide, leave }: FormProps & { schema: SchemaNode }): ReactNode {
  const [value, setValue] = useState(() => blankValueOf(schema));
  return (
    <Form onSubmit={() => decide({ action: 'answer', value })}>
      <SchemaFields label="Your answer" schema={schema} value={value} onChange={setValue} />
      <div className="decision">
        <Button type="submit" look="primary" busy={busy}>
          Send answer
        </Button>
        <Button disabled={busy} onClick={leave}>
          Decline…
        </Button>
      </div>
    </Form>
  );
}

/** Without the tool's schema, the fields are those that the arguments have. */
function schemaLike(value: unknown): SchemaNode {
  if (['string', 'number', 'boolean'].includes(typeof value)) return { type: typeof value };
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return {};
  const properties = Object.entries(value).map(([key, field]) => [key, schemaLike(field)] as const);
  return { properties: Object.fromEntries(properties), required: Object.keys(value) };
}

function EditForm({
  args,
  schema,
  busy,
  decide,
  leave,
}: FormProps & { args: unknown; schema?: SchemaNode }): ReactNode {
  const [value, setValue] = useState(args);
  const [fields] = useState(() => schema ?? schemaLike(args));
  const isChanged = JSON.stringify(value) !== JSON.stringify(args);
  return (
    <Form onSubmit={() => decide({ action: 'approve', args: isChanged ? value : undefined })}>
      <SchemaFields label="Details" schema={fields} value={value} onChange={setValue} />
      <div className="decision">
        <Button type="submit" look="primary" busy={busy}>
          {isChanged ? 'Approve with changes' : 'Approve'}
        </Button>
        <Button disabled={busy} onClick={leave}>
          Discard changes
        </Button>
      </div>
    </Form>
  );
}

function DeclineForm({ busy, decide, leave }: FormProps): ReactNode {
  const [reason, setReason] = useState('');
  const [stopsAll, setStopsAll] = useState(false);
  return (
    <Form onSubmit={() => decide({ action: stopsAll ? 'abort' : 'deny', reason: reason.trim() || undefined })}>
      <Field label="Reason" optional hint="The agent is told, and may pass it on.">
        {(field) => (
          <textarea {...field} autoFocus rows={1} value={reason} onChange={({ target }) => setReason(target.value)} />
        )}
      </Field>
      <label className="choice">
        <input type="checkbox" checked={stopsAll} onChange={({ target }) => setStopsAll(target.checked)} />
        Also stop the whole task
      </label>
      <div className="decision">
        <Button type="submit" look="danger" busy={busy}>
          {stopsAll ? 'Decline and stop' : 'Decline'}
        </Button>
        <Button disabled={busy} onClick={leave}>
          Back
        </Button>
      </div>
    </Form>
  );
}

function outcomeText(choice: Choice): string {
  if (choice.action === 'approve')
    return choice.args === undefined ? 'You approved this.' : 'You approved this, with your changes.';
  return {
    answer: 'Your answer was sent.',
    deny: 'You declined this.',
    abort: 'You declined this, and stopped the task.',
  }[choice.action];
}

export function RequestCard({ request, isGone }: { request: InboxRequest; isGone?: boolean }): ReactNode {
  const { id, runId, deadline, assignee, tool, mayAnswer } = request;
  const { isLive } = useSession();
  const [mode, setMode] = useState<'editing' | 'declining'>();
  const answer = useAction((choice: Choice) =>
    send('POST /api/runs/:id/answer', { of: runId, body: { ...choice, requestId: id } }),
  );
  const decided = answer.isSuccess ? answer.variables : undefined;
  const isClosed = decided !== undefined || (isGone === true && !answer.isPending);
  const shared = { busy: answer.isPending, decide: answer.mutate, leave: () => setMode(undefined) };
  const isApproval = request.kind === 'approval';
  const edited = decided?.action === 'approve' ? decided.args : undefined;
  const details = isApproval ? (edited ?? request.call.args) : request.data;

  function controls(): ReactNode {
    if (decided) return <Closing isOwn>{outcomeText(decided)}</Closing>;
    if (isClosed) return <Closing>This no longer needs an answer.</Closing>;
    if (!isLive) return <Closing>This is a saved copy, so it cannot be answered here.</Closing>;
    if (!mayAnswer)
      return <Closing>{assignee ? `Only ${assignee} can answer this.` : 'You may not answer this.'}</Closing>;
    if (mode === 'declining') return <DeclineForm {...shared} />;
    if (!isApproval)
      return <AnswerForm {...shared} schema={request.schema ?? FREE_TEXT} leave={() => setMode('declining')} />;
    if (mode === 'editing') return <EditForm {...shared} args={request.call.args} schema={tool?.parameters} />;
    return (
      <div className="decision">
        <Button look="primary" busy={shared.busy} onClick={() => answer.mutate({ action: 'approve' })}>
          Approve
        </Button>
        <Button icon={Pencil} disabled={shared.busy} onClick={() => setMode('editing')}>
          Edit
        </Button>
        <Button disabled={shared.busy} onClick={() => setMode('declining')}>
          Decline…
        </Button>
      </div>
    );
  }

  const badges = (
    <>
      <Badge tone={isClosed ? 'neutral' : 'accent'} icon={isApproval ? UserCheck : CircleHelp}>
        {isApproval ? 'Approval' : 'Question'}
      </Badge>
      {assignee && <Badge tone="neutral">For {assignee}</Badge>}
      {deadline !== undefined && !isClosed && <Deadline at={deadline} />}
    </>
  );
  return (
    <Card
      of={request}
      badges={badges}
      title={isApproval ? inWords(request.call.name) : request.question}
      isClosed={isClosed}
    >
      {tool?.description && <Text className="faint description">{tool.description}</Text>}
      {details !== undefined && (mode !== 'editing' || isClosed) && (
        <div className="particulars">
          <PlainValue of={details} schema={isApproval ? tool?.parameters : undefined} />
        </div>
      )}
      {controls()}
      <Refusal error={answer.error} />
    </Card>
  );
}
