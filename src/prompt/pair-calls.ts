import { failed } from '../core/failure.js';
import { toText } from '../core/text.js';
import {
  kept,
  toolResults,
  user,
  type AssistantMessage,
  type Message,
  type ToolCall,
  type ToolResult,
} from './messages.js';

/** A result as a model reads it. */
export function resultText({ result }: Pick<ToolResult, 'result'>): string {
  return result.ok ? toText(result.value) : `Error (${result.error.code}): ${result.error.message}`;
}

function notRun({ id, name }: ToolCall): ToolResult {
  return { callId: id, name, result: failed('InvalidToolCall', 'This call was not run.') };
}

function takeResult(results: ToolResult[], call: ToolCall): ToolResult | undefined {
  const index = results.findIndex((result) => result.callId === call.id);
  return index < 0 ? undefined : results.splice(index, 1)[0];
}

/** Rebuilds one reply and what follows it up to the next. */
function pairTurn(reply: AssistantMessage | undefined, rest: Message[], pending: readonly ToolResult[]): Message[] {
  const calls = reply?.toolCalls ?? [];
  const given = rest.flatMap((message) => (message.role === 'tool' ? message.results : []));
  const spare = [...pending];
  const results = calls.map((call) => takeResult(given, call) ?? takeResult(spare, call) ?? notRun(call));
  const [first] = rest;
  const intact =
    first?.role === 'tool' &&
    first.results.length === results.length &&
    results.every((result, index) => result === first.results[index]);
  const strays = given.filter((result) => !calls.some((call) => call.id === result.callId));
  const marked = rest.flatMap((message) => (message.role === 'tool' && message.kept ? message.results : []));
  const withMarkOf = (held: readonly ToolResult[], message: Message): Message =>
    marked.some(({ callId }) => held.some((result) => result.callId === callId)) ? kept(message) : message;
  return [
    ...(reply ? [reply] : []),
    ...(results.length === 0 ? [] : [withMarkOf(results, intact ? first : toolResults(results))]),
    ...strays.map((result) => withMarkOf([result], user(`Result of ${result.name}: ${resultText(result)}`))),
    ...rest.filter((message) => message.role !== 'tool'),
  ];
}

/**
 * Makes a transcript that every provider accepts: each call has exactly one result, in the message
 * after it. A call without one takes its result from `pending`, or is answered as not run. A result
 * without a call becomes user text, and an empty reply is dropped. Messages that need no change keep
 * their identity, and a kept result stays kept.
 */
export function pairCalls(messages: readonly Message[], pending: readonly ToolResult[] = []): Message[] {
  const paired: Message[] = [];
  let reply: AssistantMessage | undefined;
  let rest: Message[] = [];
  for (const message of messages) {
    if (message.role !== 'assistant') {
      rest.push(message);
      continue;
    }
    if (message.toolCalls.length === 0 && message.text.trim() === '') continue;
    paired.push(...pairTurn(reply, rest, pending));
    reply = message;
    rest = [];
  }
  return paired.concat(pairTurn(reply, rest, pending));
}
