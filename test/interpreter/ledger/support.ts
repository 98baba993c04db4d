import type { Node, Tool } from 'polder';
import { runInMemory, scriptedModel, type InMemoryOptions, type ScriptedRequest } from 'polder/testing';
import { agentOf } from '../../apps/ledger/agents.js';
import { Outside } from '../../apps/ledger/outside.js';

export const RUN = 'run';

/** A world outside, and a way to run a node against it in memory. */
export function world() {
  const outside = new Outside();
  const dependencies = { outsides: new Map([[RUN, outside]]) } as InMemoryOptions['dependencies'];
  const run = (node: Node<string, unknown>, options: InMemoryOptions = {}, tools: Tool<never, unknown>[] = []) =>
    runInMemory(agentOf('test', node, tools), RUN, { dependencies, ...options });
  return { outside, dependencies, run };
}

/** Gives these replies, each a list of calls such as `pay 10`, and then names what came of them. */
export function replyThatCalls(replies: string[][], { prompt }: ScriptedRequest) {
  const run = prompt.find((message) => message.role === 'user')!.text;
  const turns = prompt.flatMap((message) => (message.role === 'tool' ? [message.results] : []));
  const reply = replies[turns.length];
  if (!reply)
    return turns.flatMap((results) => results.map(({ result }) => (result.ok ? 'ok' : result.error.code))).join();
  const toolCalls = reply.map((call) => {
    const [name = '', amount = '0', memo] = call.split(' ');
    return { name, args: name === 'payer' ? { input: run } : { run, amount: Number(amount), memo } };
  });
  return { toolCalls };
}

export function modelThatCalls(...replies: string[][]) {
  return scriptedModel((request) => replyThatCalls(replies, request));
}
