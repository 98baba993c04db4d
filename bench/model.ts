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
}

export const ANSWER = 'Done.';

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
  const { turns, bytes = 4096, waitMs } = JSON.parse(first?.text ?? '') as Task;
  if (waitMs) await delay(waitMs);
  const lastCall = prompt.flatMap((message) => (message.role === 'assistant' ? message.toolCalls : [])).at(-1);
  const turn = ((lastCall?.args as { turn: number } | undefined)?.turn ?? 0) + 1;
  // A request with no tools asks for a summary.
  const toolCalls = tools.length > 0 && turn <= turns ? [{ name: 'fetch_page', args: { turn, bytes } }] : [];
  const text = toolCalls.length > 0 ? '' : ANSWER;
  return body.stream ? { text, toolCalls } : whole(text, toolCalls);
}
