import { unwrap, workflowTool, type Duration, type Tool } from '../../graph/kit.js';
import { objectOf, text } from '../shapes.js';

/** Settings of a ready tool. */
export interface UserToolOptions {
  name?: string;
  description?: string;
}

/** Lets a model ask the user a question, and wait for the text of the answer. Past `timeout` it gets `TimedOut`. */
export function askUserTool(
  options: UserToolOptions & { timeout?: Duration } = {},
): Tool<{ question: string }, string> {
  return workflowTool({
    name: options.name ?? 'ask_user',
    description: options.description ?? 'Asks the user a question, and waits for the answer.',
    input: objectOf({ question: text }),
    execute: async ({ question }, ctx) => unwrap(await ctx.askHuman({ question, timeout: options.timeout })),
  });
}

/** Lets a model tell the user something, as a `reply` event, and go on with its work. */
export function tellUserTool(options: UserToolOptions = {}): Tool<{ message: string }, string> {
  return workflowTool({
    name: options.name ?? 'tell_user',
    description: options.description ?? 'Tells the user something while you go on working. It gets no answer.',
    input: objectOf({ message: text }),
    execute: ({ message }, ctx) => {
      ctx.reply(message);
      return 'The user was told.';
    },
  });
}
