import { useMemo, useState, type ReactNode } from 'react';
import type { SchemaNode } from '../../core/schema-node.js';
import type { Resume, RunView } from '../../http/shapes.js';
import { useAction } from '../api/queries.js';
import { request } from '../api/requests.js';
import { SchemaFields } from '../forms/schema-fields.js';
import { changeQuery } from '../location.js';
import { Button, Dialog, Form } from '../ui/controls.js';
import { Loading, Refusal } from '../ui/states.js';
import { Plan, useResumePlan } from './resume-plan.js';

function optionsSchema({ visits }: RunView): SchemaNode {
  const number = (title: string): SchemaNode => ({ type: 'number', title });
  return {
    properties: {
      from: {
        title: 'Go back to a node',
        description: 'Model calls, reads and requests are made again from its latest visit.',
        enum: [...new Set(visits.slice(1).map(({ path }) => path))],
      },
      set: { type: 'object', title: 'Set storage', description: 'Values by key name, such as { "rate": 1.07 }.' },
      results: { type: 'object', title: 'Supply results', description: 'By tool or node. Those calls are not made.' },
      repeat: {
        type: 'array',
        items: { type: 'string' },
        title: 'Writes that may run again',
        description: 'Tools, or ids of ledger entries.',
      },
      timeout: { type: 'string', title: 'More time', description: 'Such as 2 hours.' },
      iterations: number('More iterations'),
      budget: {
        title: 'More budget',
        properties: { modelCalls: number('Model calls'), tokens: number('Tokens'), cost: number('Cost') },
      },
    },
  };
}

export function ResumeDialog({ run, onClose }: { run: RunView; onClose: () => void }): ReactNode {
  const schema = useMemo(() => optionsSchema(run), [run]);
  const isCompleted = run.status === 'completed';
  const [draft, setDraft] = useState<Resume>({});
  const [planned, setPlanned] = useState(isCompleted ? undefined : draft);
  const plan = useResumePlan(run.id, planned);
  const resume = useAction(() =>
    request('POST /api/runs/:id/resume', { of: run.id, body: { ...draft, segment: plan.data?.segment } }),
  );
  // Only the options whose plan is on the screen can be sent.
  const isPlanned = draft === planned;

  function submit(): void {
    if (!isPlanned) return setPlanned(draft);
    resume.mutate(undefined, {
      onSuccess() {
        changeQuery({ step: undefined });
        onClose();
      },
    });
  }

  return (
    <Dialog title="Resume this run" onClose={onClose}>
      <Form onSubmit={submit}>
        {!isPlanned && (
          <p className="faint">
            {planned
              ? 'The options have changed, so the plan has to be made again.'
              : 'The run has completed. To run part of it again, choose a node.'}
          </p>
        )}
        {isPlanned && plan.isPending && <Loading>Making the plan…</Loading>}
        {isPlanned && plan.data && <Plan of={plan.data} />}
        <details open={isCompleted}>
          <summary>Options</summary>
          <div className="stack">
            <SchemaFields
              label="Options"
              schema={schema}
              value={draft}
              onChange={(value) => setDraft(value as Resume)}
            />
          </div>
        </details>
        {isPlanned && <Refusal error={plan.error ?? resume.error} />}
        <div className="row">
          <Button onClick={onClose}>Close</Button>
          <Button
            key={String(isPlanned)}
            type="submit"
            look="primary"
            busy={resume.isPending}
            disabled={isPlanned && !plan.data}
          >
            {isPlanned ? 'Resume' : 'Show the plan'}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
