// Ways to shorten a prompt that never part a call from its result.
import type { Message } from './messages.js';

/** The nearest index, at or before this one, at which no result follows without its call. */
export function safeCut(messages: readonly Message[], index: number): number {
  for (let at = index; at < messages.length && messages[at]?.role !== 'assistant'; at++) {
    if (messages[at]?.role !== 'tool') continue;
    for (let call = index - 1; call >= 0; call--) if (messages[call]?.role === 'assistant') return call;
  }
  return index;
}

/** Where the last `count` messages that are not system messages begin. */
function startOfLast(messages: readonly Message[], count: number): number {
  let index = messages.length;
  for (let left = count; left > 0 && index > 0; index--) if (messages[index - 1]?.role !== 'system') left--;
  return index;
}

export function keepFrom(messages: readonly Message[], index: number): Message[] {
  const cut = safeCut(messages, index);
  return messages.filter((message, at) => at >= cut || message.role === 'system');
}

export function keepLast(messages: readonly Message[], count: number): Message[] {
  return keepFrom(messages, startOfLast(messages, count));
}

export function dropLast(messages: readonly Message[], count: number): Message[] {
  const cut = safeCut(messages, startOfLast(messages, count));
  return messages.filter((message, at) => at < cut || message.role === 'system');
}

export function dropUnansweredCalls(messages: readonly Message[]): readonly Message[] {
  const last = messages.at(-1);
  return last?.role === 'assistant' && last.toolCalls.length > 0 ? messages.slice(0, -1) : messages;
}
