// Ways to shorten a prompt that never part a call from its result, and spare system messages and kept ones.
import { user, type Message } from './messages.js';
import { datedAs } from './times.js';

/** The nearest index, at or before this one, at which no result follows without its call. */
function safeCut(messages: readonly Message[], index: number): number {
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

/** The indexes of the kept messages, and of the calls and results that belong to them. */
function keptIndexes(messages: readonly Message[]): Set<number> {
  const groups: number[][] = [];
  let round: number[] | undefined;
  for (const [index, message] of messages.entries()) {
    if (message.role === 'tool' && round) {
      round.push(index);
      continue;
    }
    const group = [index];
    groups.push(group);
    if (message.role === 'assistant') round = message.toolCalls.length > 0 ? group : undefined;
  }
  return new Set(groups.filter((group) => group.some((index) => messages[index]?.kept)).flat());
}

function trimmed(messages: readonly Message[], stays: (index: number) => boolean): Message[] {
  const kept = keptIndexes(messages);
  const left: Message[] = [];
  let lastSpoken: Message | undefined;
  let hasGap = false;
  for (const [index, message] of messages.entries()) {
    if (message.role === 'system') left.push(message);
    else if (!stays(index) && !kept.has(index)) hasGap = true;
    else {
      // Some providers refuse two replies in a row.
      const joinsReplies = hasGap && lastSpoken?.role === 'assistant' && message.role === 'assistant';
      if (joinsReplies) left.push(datedAs(user('Continue.'), message));
      left.push(message);
      lastSpoken = message;
      hasGap = false;
    }
  }
  return left;
}

export function keepFrom(messages: readonly Message[], index: number): Message[] {
  const cut = safeCut(messages, index);
  return trimmed(messages, (at) => at >= cut);
}

export function keepLast(messages: readonly Message[], count: number): Message[] {
  return keepFrom(messages, startOfLast(messages, count));
}

export function dropLast(messages: readonly Message[], count: number): Message[] {
  const cut = safeCut(messages, startOfLast(messages, count));
  return trimmed(messages, (at) => at < cut);
}

export function dropUnansweredCalls(messages: readonly Message[]): readonly Message[] {
  const last = messages.at(-1);
  return last?.role === 'assistant' && last.toolCalls.length > 0 ? messages.slice(0, -1) : messages;
}
