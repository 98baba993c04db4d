// A page as a user of useChat writes it. It keeps its messages over a reload.
import { Chat, useChat } from '@ai-sdk/react';
import { isToolUIPart, lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import { useEffect, useRef } from 'react';
import { createRoot } from 'react-dom/client';

const id = location.hash.slice(1);
const kept = JSON.parse(sessionStorage.getItem(id) ?? '[]');
const settings = { id, messages: kept, sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses };
// The Chat that useChat makes itself forgets that a reconnect starts the reply again.
const own = location.search === '?own' && new Chat(settings);

function Part({ part, respond }) {
  if (part.providerMetadata?.polder?.void) return null;
  if (part.type === 'text') return <p>{part.text}</p>;
  if (part.type === 'reasoning') return <p>thinks: {part.text}</p>;
  if (part.type === 'file') return <p>file: {part.filename}</p>;
  if (part.type === 'step-start') return <hr />;
  if (!isToolUIPart(part)) return <p>{part.type}</p>;
  const answer = (approved) => () => respond({ id: part.approval.id, approved });
  return (
    <div>
      <p>{`${part.type} ${Object.values(part.input)} ${part.state}`}</p>
      {part.state === 'approval-requested' && <button onClick={answer(true)}>Approve {part.input.amount}</button>}
      {part.state === 'approval-requested' && <button onClick={answer(false)}>Deny {part.input.amount}</button>}
    </div>
  );
}

function Page() {
  const chat = useChat({ ...(own ? { chat: own } : settings), resume: true });
  const [text, files] = [useRef(), useRef()];
  useEffect(() => sessionStorage.setItem(id, JSON.stringify(chat.messages)), [chat.messages]);
  const send = (messageId) => chat.sendMessage({ text: text.current.value, files: files.current.files, messageId });
  return (
    <>
      <main>
        {chat.messages.flatMap((message, at) =>
          message.parts.map((part, index) => (
            <Part key={`${at} ${index}`} part={part} respond={chat.addToolApprovalResponse} />
          )),
        )}
      </main>
      <output>{chat.error?.message ?? chat.status}</output>
      <input ref={text} aria-label="Message" />
      <input ref={files} aria-label="Files" type="file" multiple />
      <button onClick={() => send()}>Send</button>
      <button onClick={() => send(chat.messages.findLast(({ role }) => role === 'user').id)}>Edit</button>
      <button onClick={() => chat.regenerate()}>Regenerate</button>
      <button onClick={() => chat.resumeStream()}>Reconnect</button>
    </>
  );
}

createRoot(document.body.appendChild(document.createElement('div'))).render(<Page />);
