import { node, tool, type AgentOptions, type Message, type Node, type ToolResult } from 'polder';
import { scriptedModel, type ScriptedReply, type ScriptedRequest } from 'polder/testing';
import { expect } from 'vitest';
import { z } from 'zod';
import { runNode } from '../support/graphs.js';

export const echo = tool({
  name: 'echo',
  description: 'Says it back.',
  input: z.object({ text: z.string() }),
  effect: 'read',
  execute: ({ text }) => `echo ${text}`,
});

export const clock = tool({
  name: 'clock',
  description: 'Tells the time.',
  input: z.object({}),
  effect: 'read',
  execute: () => 'noon',
});

export const call = (name: string, args: unknown = {}) => ({ name, args });
export const calls = (...toolCalls: { name: string; args: unknown; malformedArgs?: string }[]) => ({ toolCalls });
export const echoing = (text: string) => calls(call('echo', { text }));
export const finish = (result: unknown) => call('finalize_task_result', { result });

/** A result as its value, or as its error code. */
export const outcome = ({ result }: ToolResult) => (result.ok ? result.value : result.error.code);

/** A prompt in brief: one line for each message. */
export function lines(prompt: readonly Message[]) {
  return prompt.map((message) => {
    if (message.role === 'tool') return `tool: ${message.results.map(outcome).join(', ')}`;
    const called = message.role === 'assistant' ? message.toolCalls.map(({ name }) => `${name}()`) : [];
    return `${message.role}: ${[message.text, ...called].filter(Boolean).join(' ')}`;
  });
}

export const showPrompt = node('showPrompt', (_: unknown, { llm }) => lines(llm.prompt));

/** What providers demand: each call answered once in the next message, no empty reply, and a turn left for the model. */
export function expectValidTranscript(prompt: readonly Message[]) {
  expect(prompt.at(-1)?.role).toMatch(/user|tool/);
  prompt.forEach((message, index) => {
    const before = prompt[index - 1];
    const asked = before?.role === 'assistant' ? before.toolCalls.map(({ id }) => id) : [];
    expect(message.role === 'tool' ? message.results.map(({ callId }) => callId) : []).toEqual(asked);
    if (message.role === 'tool') expect(asked).not.toEqual([]);
    if (message.role === 'assistant') expect(message.text !== '' || message.toolCalls.length > 0).toBe(true);
  });
}

type Script = readonly ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply);

/**
 * Runs a node against a script, and again while continuing as new wherever it can. The two must agree,
 * and every request must be a valid transcript. A failure is returned as `error`.
 */
export async function play<In, Out>(
  played: Node<In, Out>,
  input: NoInfer<In>,
  script: Script,
  settings: Partial<AgentOptions<In, In>> = {},
) {
  async function once(alwaysContinueAsNew: boolean) {
    const model = scriptedModel(script);
    const options = { model, alwaysContinueAsNew, settings: { tools: [echo, clock], ...settings } };
    const ended = await runNode(played, input, options).then(
      ({ output, path, storage, usage }) => ({ output, path, storage, usage, error: undefined }),
      ({ code, message, node }) => ({ error: { code, message, node } }) as never,
    );
    return { ...ended, requests: model.requests };
  }
  const run = await once(false);
  expect(await once(true)).toEqual(run);
  for (const { prompt } of run.requests) expectValidTranscript(prompt);
  return {
    ...run,
    prompts: run.requests.map(({ prompt }) => lines(prompt)),
    offered: run.requests.map(({ tools }) => tools.map(({ name }) => name)),
  };
}
