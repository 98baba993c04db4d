// One call whole. For a model, that is the exact prompt.
import { ArrowLeft } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type { CallDetail, CallRow, RunView, VisitRow } from '../../http/shapes.js';
import { callFacts, NOT_RECORDED, visitLabel } from '../../operations/inspect/wording.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import type { RecordedRequest } from '../../record/model-requests.js';
import { inlined } from '../api/inlined.js';
import { useApi } from '../api/queries.js';
import { changeQuery } from '../location.js';
import { IconButton } from '../ui/controls.js';
import { Loaded } from '../ui/states.js';
import { useSettled } from '../ui/time.js';
import { Section, Text, Value } from '../ui/values.js';
import { costText, withMarksShown } from '../ui/wording.js';
import { CALL_LOOKS } from './call-looks.js';
import { FailureBlock } from './failure.js';
import { MessageView } from './messages.js';

const LATEST_MESSAGES = 20;

function Prompt({ request }: { request: RecordedRequest }): ReactNode {
  const { messages, tools, params } = request;
  const [shown, setShown] = useState(LATEST_MESSAGES);
  const [isJson, setJson] = useState(false);
  const hidden = Math.max(0, messages.length - shown);
  const toolsText = tools
    ? `${counted(tools.length, 'tool')}: ${tools.map(({ name }) => name).join(', ')}`
    : `Tools ${NOT_RECORDED}`;
  return (
    <section className="stack">
      <div className="row">
        <h3>Prompt, {counted(messages.length, 'message')}</h3>
        <button type="button" className="text-button pushed" onClick={() => setJson(!isJson)}>
          {isJson ? 'Show as messages' : 'Show as JSON'}
        </button>
      </div>
      {isJson ? (
        <Value of={request} />
      ) : (
        <>
          {tools?.length !== 0 && (
            <details>
              <summary>{toolsText}</summary>
              <Value of={tools} />
            </details>
          )}
          {Object.keys(params ?? {}).length > 0 && (
            <details>
              <summary>Parameters</summary>
              <Value of={params} />
            </details>
          )}
          {hidden > 0 && (
            <button type="button" className="text-button" onClick={() => setShown(shown * 4)}>
              Show earlier messages ({hidden} more)
            </button>
          )}
          {messages.slice(hidden).map((message, index) => (
            <MessageView key={hidden + index} of={message} />
          ))}
        </>
      )}
    </section>
  );
}

function Particulars({ call }: { call: CallDetail }): ReactNode {
  const { kind, request, input, output } = call;
  const isRequest = kind === 'question' || kind === 'approval';
  return (
    <>
      {request ? (
        <Prompt request={request} />
      ) : (
        <Section title={kind === 'question' ? 'Question' : 'Arguments'}>
          <Value of={input} />
        </Section>
      )}
      {output !== undefined && (
        <Section title={request ? 'Reply' : isRequest ? 'Decision' : 'Result'}>
          {request ? <MessageView of={output as AssistantMessage} /> : <Value of={output} />}
        </Section>
      )}
    </>
  );
}

interface Props {
  run: RunView;
  visit: VisitRow;
  call: CallRow;
  draft: string | undefined;
}

export function CallPane({ run, visit, call, draft }: Props): ReactNode {
  const { id, kind, name, status, startedAt, usage, error, retriedAfter } = call;
  const enabled = useSettled(inlined ? 0 : 80);
  const detail = useApi(
    'GET /api/runs/:id/call',
    { of: run.id, query: { call: id } },
    { version: `${status} ${startedAt}`, enabled },
  );
  const facts = [
    CALL_LOOKS[kind].name,
    ...callFacts(call),
    ...(usage?.cost === undefined ? [] : [`cost ${costText(usage.cost)}`]),
  ];
  return (
    <>
      <div className="pane-bar">
        <IconButton
          icon={ArrowLeft}
          label={`Back to ${visitLabel(visit)}`}
          onClick={() => changeQuery({ step: visit.id })}
        />
        <h2 className="clipped">{withMarksShown(name)}</h2>
      </div>
      <div className="pane-body stack" tabIndex={0}>
        <p className="faint">{facts.join(' · ')}</p>
        {error && <FailureBlock of={error} />}
        {retriedAfter && <Text className="faint">{`Tried again after: ${retriedAfter}`}</Text>}
        <Loaded from={detail} what="This call">
          {(data) => <Particulars call={data} />}
        </Loaded>
        {status === 'pending' && draft && (
          <Section title="Reply">
            <p className="message accent text">
              <span className="streaming">{withMarksShown(draft)}</span>
            </p>
          </Section>
        )}
      </div>
    </>
  );
}
