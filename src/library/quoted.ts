// A conversation as something to look at, for a model that is not to go on with it.
import { toJsonText } from '../core/text.js';
import type { LLMSession } from '../graph/llm-session.js';
import { user, type Message, type UserMessage } from '../prompt/messages.js';
import { pairCalls, resultText } from '../prompt/pair-calls.js';

/** The prompt, with the results that wait to be sent. */
export function conversationOf({ prompt, pendingResults }: LLMSession): Message[] {
  return pairCalls(prompt, pendingResults);
}

function linesOf(message: Message): string[] {
  if (message.role === 'tool')
    return message.results.map((result) => `[result of ${result.name}] ${resultText(result)}`);
  const calls = message.role === 'assistant' ? message.toolCalls : [];
  return [
    ...(message.text === '' ? [] : [`[${message.role}] ${message.text}`]),
    ...calls.map(({ name, args }) => `[call of ${name}] ${toJsonText(args)}`),
  ];
}

/** One user message that holds these messages and their attachments. */
export function quoted(messages: readonly Message[]): UserMessage {
  const attachments = messages.flatMap((message) => (message.role === 'user' ? (message.attachments ?? []) : []));
  return user(messages.flatMap(linesOf).join('\n\n') || '(nothing)', attachments);
}
