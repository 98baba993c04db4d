// The files that a tool returned, once they are read: inside its result where a protocol allows that, or else after it.
import { user, type Attachment, type Message, type ToolMessage, type ToolResult } from '../prompt/messages.js';
import { resultText } from '../prompt/pair-calls.js';

/** A result on its way to a model. No history holds `shown`, whose text says what became of each file. */
export interface ShownResult extends ToolResult {
  readonly shown?: { readonly text: string; readonly attachments?: readonly Attachment[] };
}

const ORIGIN = '[The files in the tool results above. They come from the tools, not from the user.]';

/** What a protocol that takes files in a result sends as that result. */
export function resultContent(result: ShownResult): { text: string; attachments: readonly Attachment[] } {
  const { shown } = result;
  return { text: resultText(result) + (shown ? `\n\n${shown.text}` : ''), attachments: shown?.attachments ?? [] };
}

/** Results of text alone, followed by their files in the user's place. */
export function filesAfterResults<M extends Message>(message: M): (M | ToolMessage | ReturnType<typeof user>)[] {
  const results: readonly ShownResult[] = message.role === 'tool' ? message.results : [];
  const shown = results.flatMap((result) => result.shown ?? []);
  if (shown.length === 0) return [message];
  return [
    { ...message, results: results.map(({ callId, name, result }) => ({ callId, name, result })) },
    user(
      [ORIGIN, ...shown.map(({ text }) => text)].join('\n'),
      shown.flatMap(({ attachments = [] }) => attachments),
    ),
  ];
}

function showsFiles({ shown }: ShownResult): boolean {
  return (shown?.attachments?.length ?? 0) > 0;
}

export function hasResultFiles(messages: readonly Message[]): boolean {
  return messages.some((message) => message.role === 'tool' && message.results.some(showsFiles));
}

/** For a model that refuses them. It is told so, and still has their references. */
export function withoutResultFiles(messages: readonly Message[]): Message[] {
  const without = (result: ShownResult): ShownResult =>
    showsFiles(result)
      ? { ...result, shown: { text: `The files from ${result.name} cannot be shown to you.` } }
      : result;
  return messages.map((message) =>
    message.role === 'tool' ? { ...message, results: message.results.map(without) } : message,
  );
}
