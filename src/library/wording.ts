// Values and conversations as text. What goes into a prompt from here is stored format.
import { pairCalls, shorten, toText, user } from '../graph/kit.js';
import type { LLMSession, Message, Result, UserMessage } from '../graph/kit.js';

/** JSON, in which a string has its quotes. */
export function toJsonText(value: unknown): string {
  return typeof value === 'string' ? JSON.stringify(value) : toText(value);
}

/** A value quoted briefly in an error. */
export function preview(value: unknown): string {
  return value === undefined ? 'undefined' : shorten(toJsonText(value), 300);
}

export function resultText(result: Result<unknown>): string {
  return result.ok ? toText(result.value) : `Error (${result.error.code}): ${result.error.message}`;
}

/** The prompt, with the results that wait to be sent. */
export function conversationOf({ prompt, pendingResults }: LLMSession): Message[] {
  return pairCalls(prompt, pendingResults);
}

function linesOf(message: Message): string[] {
  if (message.role === 'tool')
    return message.results.map(({ name, result }) => `[result of ${name}] ${resultText(result)}`);
  const calls = message.role === 'assistant' ? message.toolCalls : [];
  return [
    ...(message.text === '' ? [] : [`[${message.role}] ${message.text}`]),
    ...calls.map(({ name, args }) => `[call of ${name}] ${toJsonText(args)}`),
  ];
}

/** One user message that holds these messages and their attachments, for a model that is to look at them and not go on with them. */
export function quoted(messages: readonly Message[]): UserMessage {
  const attachments = messages.flatMap((message) => (message.role === 'user' ? (message.attachments ?? []) : []));
  return user(messages.flatMap(linesOf).join('\n\n') || '(nothing)', attachments);
}
