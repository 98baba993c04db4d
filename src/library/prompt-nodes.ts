// Nodes that edit the session, and call no model.
import { AgentError } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import type { Context } from '../graph/context.js';
import { node, type Node } from '../graph/node.js';
import { takesContext } from '../graph/takes-context.js';
import type { AssistantMessage, Message } from '../prompt/messages.js';
import { responseFormat } from '../prompt/structured.js';

/** Passes its input on. */
export function nodeDoNothing<T>(name = 'nodeDoNothing'): Node<T, T> {
  return node(name, (input: T) => input, {});
}

/** Appends messages, given or made from its input, and passes the input on. */
export function nodeAppendPrompt<T>(
  name: string,
  messages: readonly Message[] | ((input: T, ctx: Context) => Awaitable<readonly Message[]>),
): Node<T, T> {
  return node(
    name,
    async (input: T, ctx) => {
      ctx.llm.appendPrompt(...(typeof messages === 'function' ? await messages(input, ctx) : messages));
      return input;
    },
    typeof messages === 'function' && takesContext(messages, 1) ? undefined : {},
  );
}

/** Asks for JSON of this schema in the graph's later requests, and passes its input on. `llm.parseStructured` reads it. */
export function nodeSetStructuredOutput<T, Value = unknown>(
  name: string,
  schema: Schema<Value>,
  options?: { examples?: readonly NoInfer<Value>[] },
): Node<T, T> {
  return node(
    name,
    (input: T, { llm }) => {
      llm.params = { ...llm.params, responseFormat: responseFormat(schema, options) };
      return input;
    },
    {},
  );
}

/** Appends one of several replies, by the index that `choose` gives. The default is the first. */
export function nodeSelectLLMChoice(
  name = 'nodeSelectLLMChoice',
  choose?: (choices: readonly AssistantMessage[], ctx: Context) => Awaitable<number>,
): Node<readonly AssistantMessage[], AssistantMessage> {
  return node(
    name,
    async (choices: readonly AssistantMessage[], ctx) => {
      const index = choose ? await choose(choices, ctx) : 0;
      const chosen = choices[index];
      if (!chosen) {
        throw new AgentError(
          'NoBranchSelected',
          `Choice ${index} was selected, and there are ${choices.length}. Return an index from 0 to ${choices.length - 1}.`,
        );
      }
      ctx.llm.appendPrompt(chosen);
      return chosen;
    },
    choose && takesContext(choose, 1) ? undefined : {},
  );
}
