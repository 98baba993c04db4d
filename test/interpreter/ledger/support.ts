import type { Node, Tool } from 'polder';
import { runInMemory, scriptedModel, type InMemoryOptions } from 'polder/testing';
import { agentOf } from '../../apps/ledger/agents.js';
import { Outside } from '../../apps/ledger/outside.js';
import { replyThatCalls } from '../../apps/ledger/replies.js';

export const RUN = 'run';

/** A world outside, and a way to run a node against it in memory. */
export function world() {
  const outside = new Outside();
  const dependencies = { outsides: new Map([[RUN, outside]]) } as InMemoryOptions['dependencies'];
  const run = (node: Node<string, unknown>, options: InMemoryOptions = {}, tools: Tool<never, unknown>[] = []) =>
    runInMemory(agentOf('test', node, tools), RUN, { dependencies, ...options });
  return { outside, dependencies, run };
}

export function modelThatCalls(...replies: string[][]) {
  return scriptedModel((request) => replyThatCalls(replies, request));
}
