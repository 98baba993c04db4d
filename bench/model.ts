// The model of every benchmark. It keeps no state: the task says how many turns to take.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { StandInAnswer, StandInRequest } from '../test/support/stand-in.js';

export interface Task {
  /** Calls of the tool before the answer. */
  turns: number;
  /** The size of each result. */
  bytes?: number;
  /** How long each reply takes. */
  waitMs?: number;
  /** The answer instead comes word by word, for this long. */
  streamMs?: number;
}

export const ANSWER = 'Done.';
const WORD_EVERY_MS = 50;

export const task = (fields: Task) => JSON.stringify(fields);

function whole(text: string, calls: { name: string; args: object }[]): StandInAnswer {
  const tool_calls = calls.map(({ name, args }) => ({
    id: `call_${randomUUID().slice(0, 13)}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  const message =
    calls.length > 0 ? { role: 'assistant', content: null, tool_calls } : { role: 'assistant', content: text };
  const choices = [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }];
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  return { raw: JSON.stringify({ id: randomUUID(), choices, usage }), headers: { 'content-type': 'application/json' } };
}

export async function reply({ prompt, tools, body }: StandInRequest): Promise<StandInAnswer> {
  const first = prompt.find((message) => message.role === 'user');
  const { turns, bytes = 4096, waitMs, streamMs } = JSON.parse(first?.text ?? '') as Task;
  const lastCall = prompt.flatMap((message) => (message.role === 'assistant' ? message.toolCalls : [])).at(-1);
  const turn = ((lastCall?.args as { turn: number } | undefined)?.turn ?? 0) + 1;
  // A request with no tools asks for a summary.
  const toolCalls = tools[0] && turn <= turns ? [{ name: tools[0].name, args: { turn, bytes } }] : [];
  if (streamMs && toolCalls.length === 0)
    return { text: 'word '.repeat(streamMs / WORD_EVERY_MS) + ANSWER, chunkDelayMs: WORD_EVERY_MS };
  if (waitMs) await delay(waitMs);
  const text = toolCalls.length > 0 ? '' : ANSWER;
  return body.stream ? { text, toolCalls } : whole(text, toolCalls);
}
