// Three subgraphs in a row, each with its own tools and its own prompt.
import { agent, node, nodeLLMRequest, singleRunStrategy, strategy, subgraph, system, user } from 'polder';
import { z } from 'zod';
import { bookRoom, sendInvitation, webSearch } from './tools.js';

/** Starts a stage from its own instructions and what the stage before it found, and gives the task. */
const brief = (instructions: string, label: string) =>
  node('brief', (found: string, { llm, agentInput }) => {
    llm.rewritePrompt(() => [system(instructions), user(`${label}: ${found}`)]);
    return `Task: ${String(agentInput)}`;
  });

// #region subgraphs
const research = subgraph<string, string>('research', { tools: [webSearch] }, ({ nodeStart, nodeFinish, chain }) =>
  chain(nodeStart, singleRunStrategy({ name: 'search' }), nodeFinish),
);

const plan = subgraph<string, string>('plan', { tools: [] }, ({ nodeStart, nodeFinish, edge, chain }) => {
  const ask = nodeLLMRequest('ask');
  chain(nodeStart, brief('You are given a task and research on it. Make a plan, step by step.', 'Research'), ask);
  edge(ask).onTextMessage().forwardTo(nodeFinish);
});
// #endregion

const execute = subgraph<string, string>(
  'execute',
  { tools: [bookRoom, sendInvitation] },
  ({ nodeStart, nodeFinish, chain }) =>
    chain(
      nodeStart,
      brief('You are given a task and a plan. Carry it out by calling the tools.', 'Plan'),
      singleRunStrategy({ name: 'act' }),
      nodeFinish,
    ),
);

export const assistant = agent({
  name: 'assistant',
  input: z.string().min(1),
  model: 'demo/assistant',
  systemPrompt: 'Research how the task can be done, and report what you find. Do not do it yet.',
  strategy: strategy<string, string>('assistant', ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, research, plan, execute, nodeFinish),
  ),
});
