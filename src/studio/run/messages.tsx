// The messages of a prompt.
import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { NOT_RECORDED } from '../../operations/inspect/wording.js';
import type { AssistantMessage, Attachment, Message } from '../../prompt/messages.js';
import type { Tone } from '../ui/states.js';
import { Text, Value } from '../ui/values.js';

const ROLES: Record<Message['role'], [name: string, tone: Tone]> = {
  system: ['System', 'neutral'],
  user: ['User', 'good'],
  assistant: ['Assistant', 'accent'],
  tool: ['Tool results', 'tool'],
};

/** By name alone: to show an image would be to load it. */
function attachmentText(file: Attachment): string {
  return [file.name, file.mediaType, 'url' in file && file.url].filter(Boolean).join(' · ');
}

function Named({ name, value }: { name: string; value: unknown }): ReactNode {
  return (
    <>
      <code>{name}</code>
      <Value of={value} />
    </>
  );
}

function Reply({ of: { text, reasoning, toolCalls, citations = [], truncated } }: { of: AssistantMessage }): ReactNode {
  return (
    <>
      {reasoning && (
        <details>
          <summary>Reasoning</summary>
          <Text className="faint">{reasoning}</Text>
        </details>
      )}
      {text && <Text>{text}</Text>}
      {toolCalls.map(({ name, args, malformedArgs }, index) => (
        <Named key={index} name={`→ ${name}`} value={malformedArgs ?? args} />
      ))}
      {citations.map(({ title, url }, index) => (
        <Text key={index} className="faint">{`Source: ${[title, url].filter(Boolean).join(', ')}`}</Text>
      ))}
      {truncated && <p className="faint">The output limit ended this reply.</p>}
    </>
  );
}

function contentOf(message: Message): ReactNode {
  switch (message.role) {
    case 'system':
      return <Text>{message.text}</Text>;
    case 'user':
      return (
        <>
          <Text>{message.text}</Text>
          {message.attachments?.map((file, index) => (
            <div key={index} className="row faint">
              <Paperclip /> <Text>{attachmentText(file)}</Text>
            </div>
          ))}
        </>
      );
    case 'assistant':
      return <Reply of={message} />;
    case 'tool':
      return message.results.map(({ name, result }, index) => (
        <Named
          key={index}
          name={`← ${name}`}
          value={result.ok ? result.value : `${result.error.code}: ${result.error.message}`}
        />
      ));
  }
}

export function MessageView({ of: message }: { of: Message | undefined }): ReactNode {
  if (!message) return <p className="message neutral faint">{NOT_RECORDED}</p>;
  const [name, tone] = ROLES[message.role];
  return (
    <div className={`message ${tone}`} data-role={message.role}>
      <h3>{name}</h3>
      {contentOf(message)}
    </div>
  );
}
