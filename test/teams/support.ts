import { agent, AgentError, strategy, type Message, type Node } from 'polder';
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

export const decide = (action: string, member = '', message = '') => JSON.stringify({ action, member, message });

/** Replies by who asks: a member's name, `bid:<name>`, or `supervisor`. A function is called, so that it can throw. */
export type Parts = Record<string, (ScriptedReply | (() => never))[]>;

export function speaker({ node }: ScriptedRequest) {
  const [last, name, outer] = node.split('/').reverse();
  if (last !== 'ask' && last !== 'answer') return 'supervisor';
  return outer === 'bidding' ? `bid:${name}` : name!;
}

export function playing(parts: Parts) {
  const left = Object.fromEntries(Object.entries(parts).map(([name, replies]) => [name, [...replies]]));
  return (request: ScriptedRequest): ScriptedReply => {
    const reply = left[speaker(request)]?.shift();
    if (reply === undefined) throw new AgentError('Aborted', `No reply is left for ${speaker(request)}.`);
    return typeof reply === 'function' ? reply() : reply;
  };
}

export function outage(): never {
  throw new AgentError('ModelFailed', 'The provider is down.');
}

export const sequence = (name: string, ...nodes: Node<never, unknown>[]) =>
  strategy<unknown, unknown>(name, ({ nodeStart, nodeFinish, edge }) => {
    const steps = nodes as Node<unknown, unknown>[];
    [nodeStart, ...steps].forEach((from, index) => edge(from).forwardTo(steps[index] ?? nodeFinish));
  });
