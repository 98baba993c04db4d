import { agent, type Message, type Node } from 'polder';
import {
  runInMemory,
  scriptedModel,
  type InMemoryOptions,
  type ScriptedReply,
  type ScriptedRequest,
} from 'polder/testing';
import { z } from 'zod';

export const agentOf = <Out>(strategy: Node<never, Out>) =>
  agent({
    name: 'test',
    input: z.any(),
    systemPrompt: 'The outer system prompt.',
    strategy: strategy as Node<unknown, Out>,
  });

export const call = (name: string, args: unknown = {}): ScriptedReply => ({ toolCalls: [{ name, args }] });

export const texts = (prompt: readonly Message[]) =>
  prompt.map((message) => (message.role === 'tool' ? JSON.stringify(message.results) : message.text));

type Script = readonly ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply);

export async function run<Out>(
  strategy: Node<never, Out>,
  input: unknown,
  script: Script,
  options: InMemoryOptions = {},
) {
  const model = scriptedModel(script);
  const result = await runInMemory(agentOf(strategy), input, { model, ...options });
  return { ...result, requests: model.requests, prompts: model.requests.map(({ prompt }) => texts(prompt)) };
}
