// What every request node is made of: a way to append its input, and a way to ask.
import type { Awaitable } from '../core/json.js';
import type { LLMSession } from '../graph/llm-session.js';
import { node, type Node } from '../graph/node.js';
import { toolResults, user, type AssistantMessage, type Message, type ToolResult } from '../prompt/messages.js';
import { requestNonEmpty } from './non-empty-reply.js';

export type Ask<Out> = (llm: LLMSession) => Awaitable<Out>;

function asking<In, Out>(name: string, toMessage: (input: In) => Message, ask: Ask<Out>): Node<In, Out> {
  return node(
    name,
    (input: In, { llm }) => {
      llm.appendPrompt(toMessage(input));
      return ask(llm);
    },
    {},
  );
}

export function afterText<Out>(name: string, ask: Ask<Out>): Node<string, Out> {
  return asking(name, (text: string) => user(text), ask);
}

export function afterMessage<Out>(name: string, ask: Ask<Out>): Node<Message, Out> {
  return asking(name, (message: Message) => message, ask);
}

export function afterResults<Out>(name: string, ask: Ask<Out>): Node<readonly ToolResult[], Out> {
  return asking(name, toolResults, ask);
}

/** A reply without tools, that is not empty. */
export function requestText(llm: LLMSession): Promise<AssistantMessage> {
  return requestNonEmpty(llm, () => llm.requestLLMWithoutTools());
}
