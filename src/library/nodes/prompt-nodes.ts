// Nodes that edit the session, and call no model.
import { AgentError, annotate, node, responseFormat } from '../../graph/kit.js';
import type { AssistantMessage, Awaitable, Context, Message, Node, AnySchema } from '../../graph/kit.js';

/** Passes its input on. */
export function nodeDoNothing<T>(name = 'nodeDoNothing'): Node<T, T> {
  return node(name, (input: T) => input, {});
}

/** Appends messages, given or made from its input, and passes the input on. */
export function nodeAppendPrompt<T>(
  name: string,
  messages: readonly Message[] | ((input: T, ctx: Context) => Awaitable<readonly Message[]>),
): Node<T, T> {
  async function append(input: T, ctx: Context): Promise<T> {
    ctx.llm.appendPrompt(...(typeof messages === 'function' ? await messages(input, ctx) : messages));
    return input;
  }
  return annotate(node(name, append, {}), { passesContextTo: typeof messages === 'function' ? [messages] : [] });
}

/** Asks for JSON of this schema in the graph's later requests, and passes its input on. `llm.parseStructured` reads it. */
export function nodeSetStructuredOutput<T, Value = unknown>(
  name: string,
  schema: AnySchema<Value>,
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
  async function select(choices: readonly AssistantMessage[], ctx: Context): Promise<AssistantMessage> {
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
  }
  return annotate(node(name, select, {}), { passesContextTo: choose && [choose] });
}
