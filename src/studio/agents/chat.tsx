import { Check, LoaderCircle, MessageSquare, Plus, Square, X } from 'lucide-react';
import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { AgentView, InboxRequest, Sent } from '../../http/shapes.js';
import { followRun } from '../api/events.js';
import { refreshRun, useAction, useApi } from '../api/queries.js';
import { request } from '../api/requests.js';
import { RequestCard } from '../inbox/request-card.js';
import { useSteadyList } from '../inbox/steady-list.js';
import { changeQuery, linkTo } from '../location.js';
import { FailureText } from '../run/failure.js';
import { Button, Form } from '../ui/controls.js';
import { Empty, Notice, Refusal } from '../ui/states.js';
import { Text } from '../ui/values.js';
import { withMarksShown } from '../ui/wording.js';
import { useAttachments } from './attachments.js';
import { afterEvent, NEW_CONVERSATION, type Conversation, type Line } from './conversation.js';
import { randomId, useStartFields } from './start-form.js';

const LATEST_LINES = 200;
/** A reader who has scrolled up further than this is left there. */
const NEAR_END_PIXELS = 80;

function useConversation(id: string | undefined): Conversation {
  const [conversation, setConversation] = useState(NEW_CONVERSATION);
  useEffect(() => {
    if (id === undefined) return;
    const stop = new AbortController();
    void followRun(id, undefined, {
      signal: stop.signal,
      onBreak: () => void refreshRun(id),
      onEvents(events) {
        setConversation((before) => events.reduce(afterEvent, before));
        if (events.some(({ type }) => ['request', 'answered', 'end'].includes(type))) void refreshRun(id);
      },
    });
    return () => {
      stop.abort();
      setConversation(NEW_CONVERSATION);
    };
  }, [id]);
  return conversation;
}

function LineView({ line }: { line: Line }): ReactNode {
  switch (line.kind) {
    case 'tool':
      return (
        <p className="chat-note">
          {line.ending === undefined ? (
            <LoaderCircle className="spinning" />
          ) : line.ending === 'ok' ? (
            <Check aria-label="Done" />
          ) : (
            <X aria-label="Failed" />
          )}
          <code>{line.tool}</code>
        </p>
      );
    case 'note':
      return <p className="chat-note">{withMarksShown(line.text)}</p>;
    default:
      return (
        <div className={`bubble ${line.kind === 'user' ? 'own' : ''}`}>
          {line.kind === 'draft' && !line.isDone ? (
            <p className="text streaming">{withMarksShown(line.text)}</p>
          ) : (
            <Text>{line.text}</Text>
          )}
        </div>
      );
  }
}

/** Enter sends, unless it ends the composing of a word, as in Chinese. */
function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** One that is answered keeps its place while others are open. */
function OpenRequests({ requests }: { requests: readonly InboxRequest[] }): ReactNode {
  return useSteadyList(requests, ({ id }) => id).map(({ key, item, isGone }) => (
    <RequestCard key={key} request={item} isGone={isGone} />
  ));
}

interface Props {
  agent: AgentView;
  /** The run. Without it, the first message starts one. */
  id: string | undefined;
  /** It is on the agent's screen, where another chat can be begun. */
  isOfAgent?: boolean;
}

export function Chat({ agent, id, isOfAgent }: Props): ReactNode {
  const { lines, askedAt = lines.length, state, taken, error } = useConversation(id);
  const open = useApi('GET /api/runs/:id/requests', { of: id ?? '' }, { enabled: id !== undefined });
  const start = useStartFields(agent, Object.keys(agent.inputSchema?.properties ?? {}).length > 0);
  const attachments = useAttachments();
  const [text, setText] = useState('');
  // The id changes with the text alone, so a message that is sent again after a lost answer is taken once.
  const [messageId, setMessageId] = useState(randomId);
  const [sent, setSent] = useState<(Sent & { text: string })[]>([]);
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);

  function write(changed: string): void {
    setText(changed);
    setMessageId(randomId());
  }

  const send = useAction(() => {
    const message = { text, messageId, attachments: attachments.files };
    if (id !== undefined) return request('POST /api/runs/:id/messages', { of: id, body: message });
    const body = { ...start.body, ...message, id: `${agent.name}-${messageId}` };
    return request('POST /api/agents/:name/messages', { of: agent.name, body }, { headers: start.headers });
  });
  const interrupt = useAction(() => request('POST /api/runs/:id/interrupt', { of: id ?? '', body: {} }));
  function submit(): void {
    if (send.isPending || attachments.isUploading || text.trim() === '') return;
    send.mutate(undefined, {
      onSuccess(receipt) {
        isAtEnd.current = true;
        setSent([...sent, { ...receipt, text }]);
        write('');
        attachments.clear();
        if (id === undefined) changeQuery({ run: receipt.id });
      },
    });
  }

  const requests = open.data?.requests ?? [];
  const isAsking = requests.length > 0;
  // What is said while cards are open comes below them and is not scrolled to, so that no button moves under a finger.
  const followed = isAsking ? askedAt : lines;
  useEffect(() => {
    if (isAtEnd.current) log.current?.scrollTo(0, log.current.scrollHeight);
  }, [followed, sent, isAsking]);
  const [shown, setShown] = useState(LATEST_LINES);
  const hidden = Math.max(0, lines.length - shown);
  const cardsAt = Math.max(hidden, askedAt);
  const linesBetween = (from: number, to?: number): ReactNode =>
    lines.slice(from, to).map((line, index) => <LineView key={from + index} line={line} />);
  const queued = sent.filter((one) => one.id === id && !taken.includes(one.messageId));

  return (
    <div className="card pane chat">
      {isOfAgent && id !== undefined && (
        <div className="pane-bar">
          <a className="clipped" href={linkTo(['runs', id])}>
            {id}
          </a>
          <span className="pushed" />
          <Button look="quiet" icon={Plus} onClick={() => changeQuery({ run: undefined })}>
            New chat
          </Button>
        </div>
      )}
      <div
        ref={log}
        className="pane-body stack"
        role="log"
        aria-label="Conversation"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
        }}
      >
        {id === undefined && (
          <Empty icon={MessageSquare} title={`Chat with ${agent.name}`}>
            <p>Your first message starts a real run, with the agent’s real tools.</p>
          </Empty>
        )}
        {hidden > 0 && <Button onClick={() => setShown(shown * 2)}>Show earlier messages</Button>}
        {linesBetween(hidden, cardsAt)}
        {isAsking && <OpenRequests requests={requests} />}
        {linesBetween(cardsAt)}
        {queued.map((one) => (
          <LineView key={one.messageId} line={{ kind: 'user', text: one.text }} />
        ))}
        {state === 'ended' && (
          <Notice tone={error ? 'bad' : 'neutral'}>
            {error ? <FailureText of={error} /> : 'This conversation has ended.'}
          </Notice>
        )}
        <Refusal error={open.error} />
      </div>
      {state !== 'ended' && (
        <Form className="composer stack tight" onSubmit={submit}>
          {id === undefined && start.fields}
          {attachments.list}
          <Refusal error={send.error ?? interrupt.error} />
          <textarea
            aria-label="Message"
            placeholder="Write a message"
            dir="auto"
            rows={1}
            value={text}
            readOnly={send.isPending}
            onChange={({ target }) => write(target.value)}
            onKeyDown={sendOnEnter}
          />
          <div className="row">
            {attachments.button}
            <span className="pushed" />
            {id !== undefined && state === 'working' && (
              <Button icon={Square} busy={interrupt.isPending} onClick={() => interrupt.mutate()}>
                Stop
              </Button>
            )}
            <Button
              type="submit"
              look="primary"
              busy={send.isPending}
              disabled={text.trim() === '' || attachments.isUploading}
            >
              Send
            </Button>
          </div>
        </Form>
      )}
    </div>
  );
}
