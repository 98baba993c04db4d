import { Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { SchemaNode } from '../../core/schema-node.js';
import type { AgentView, Start } from '../../http/shapes.js';
import { useAction, useSession } from '../api/queries.js';
import { request } from '../api/requests.js';
import { blankValueOf, SchemaFields } from '../forms/schema-fields.js';
import { linkTo } from '../location.js';
import { Button, Field, Form } from '../ui/controls.js';
import { Refusal } from '../ui/states.js';
import { Section } from '../ui/values.js';
import { useAttachments } from './attachments.js';

const ANYTHING: SchemaNode = {};

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
export function randomId(): string {
  return (crypto.getRandomValues(new BigUint64Array(1))[0] as bigint).toString(36);
}

export interface StartFields {
  /** What an agent needs in order to start. */
  fields: ReactNode;
  body: Pick<Start, 'input' | 'storage'>;
  headers: Record<string, string>;
}

export function useStartFields(
  { inputSchema, callerSchema, seeded = [] }: AgentView,
  needsInput: boolean,
): StartFields {
  const { setsCaller, mayOperate } = useSession();
  const [input, setInput] = useState(() => (needsInput ? blankValueOf(inputSchema ?? ANYTHING) : undefined));
  const [caller, setCaller] = useState(() => callerSchema && blankValueOf(callerSchema));
  const [storage, setStorage] = useState(() =>
    Object.fromEntries(seeded.map(({ name, schema }) => [name, blankValueOf(schema ?? ANYTHING)])),
  );
  const hasCaller = setsCaller && callerSchema !== undefined;
  const hasStorage = mayOperate && seeded.length > 0;
  const fields = (
    <>
      {needsInput && (
        <SchemaFields
          label="Input"
          schema={inputSchema ?? ANYTHING}
          value={input}
          onChange={setInput}
          withJson
          optional={!inputSchema}
        />
      )}
      {hasCaller && (
        <Section title="On whose behalf it runs">
          <div className="stack">
            <SchemaFields label="Caller" schema={callerSchema} value={caller} onChange={setCaller} />
          </div>
        </Section>
      )}
      {hasStorage &&
        seeded.map(({ name, schema = ANYTHING }) => (
          <Section key={name} title={`Storage: ${name}`}>
            <div className="stack">
              <SchemaFields
                label={name}
                schema={schema}
                value={storage[name]}
                onChange={(value) => setStorage({ ...storage, [name]: value })}
              />
            </div>
          </Section>
        ))}
    </>
  );
  return {
    fields,
    body: { input, storage: hasStorage ? storage : undefined },
    headers: hasCaller ? { 'Polder-Caller': encodeURIComponent(JSON.stringify(caller ?? null)) } : {},
  };
}

export function StartForm({ agent }: { agent: AgentView }): ReactNode {
  const { mayOperate } = useSession();
  const { fields, body, headers } = useStartFields(agent, true);
  const attachments = useAttachments();
  const [id, setId] = useState('');
  const [model, setModel] = useState('');
  // With an id that is chosen here, a start that is sent again after a lost answer joins the first.
  const [madeId] = useState(() => `${agent.name}-${randomId()}`);
  const naming = id.trim() ? { id: id.trim() } : { id: madeId, ifExists: 'join' as const };
  const start = useAction(() =>
    request(
      'POST /api/runs',
      {
        body: {
          ...body,
          ...naming,
          agent: agent.name,
          attachments: attachments.files,
          model: model.trim() || undefined,
        },
      },
      { headers },
    ),
  );
  return (
    <div className="card padded reading-width">
      <Form onSubmit={() => start.mutate(undefined, { onSuccess: (run) => location.assign(linkTo(['runs', run.id])) })}>
        {fields}
        <details>
          <summary>More options</summary>
          <div className="stack">
            <Field label="Run id" optional>
              {(field) => (
                <input {...field} placeholder={madeId} value={id} onChange={({ target }) => setId(target.value)} />
              )}
            </Field>
            {mayOperate && (
              <Field label="Model" optional hint="Takes the place of every model in the run.">
                {(field) => (
                  <input
                    {...field}
                    placeholder={agent.model}
                    value={model}
                    onChange={({ target }) => setModel(target.value)}
                  />
                )}
              </Field>
            )}
          </div>
        </details>
        {attachments.list}
        <Refusal error={start.error} />
        <div className="row">
          <Button type="submit" look="primary" icon={Play} busy={start.isPending} disabled={attachments.isUploading}>
            Start
          </Button>
          {attachments.button}
        </div>
      </Form>
    </div>
  );
}
