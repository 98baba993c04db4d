// A program of release 1 whose model has each fault that is now recovered from. It is frozen, like ../app.
import {
  agent,
  assistant,
  node,
  parallel,
  replaceHistoryWithTLDR,
  singleRunStrategy,
  unwrap,
  user,
  workflowTool,
} from 'polder';
import { z } from 'zod';

const read = workflowTool({
  name: 'read',
  description: 'Reads.',
  input: z.object({ words: z.int() }),
  execute: ({ words }) => 'word '.repeat(words),
});

const loop = (name: string) => singleRunStrategy({ name });

const structured = (name: string) =>
  node(name, async (question: string, { llm }) => {
    llm.appendPrompt(user(question));
    return String(unwrap(await llm.requestLLMStructured(z.object({ refund: z.boolean() }))).refund);
  });

const longHistory = node('longHistory', async (question: string, { llm }) => {
  llm.appendPrompt(user(question), assistant('word '.repeat(600)));
  await replaceHistoryWithTLDR(llm);
  return 'compressed';
});

const faults = [
  ...['silence', 'writtenCall', 'cutOff', 'largeResult'].map(loop),
  ...['draft', 'footnote'].map(structured),
  longHistory,
];

/** Asks once more, so that a promise more in any branch would change the order of the commands. */
const outcomes = faults.map((fault) =>
  fault.attempt().transform(async (result, { llm }) => {
    llm.rewritePrompt(() => [user('Thanks.')]);
    await llm.requestLLM();
    return result.ok ? result.value : result.error.code;
  }),
);

export const unlucky = agent({
  name: 'unlucky',
  input: z.string(),
  model: 'demo/faulty',
  tools: [read],
  strategy: parallel('faults', outcomes).collect(),
});
