// One subgraph does a task, another checks it, and an edge sends the feedback back.
import { agent, strategy, subgraphWithTask, subgraphWithVerification } from 'polder';
import { z } from 'zod';
import { calculator } from './tools.js';

// #region task
const Answer = z.object({ amount: z.number(), working: z.string() });
type Answer = z.infer<typeof Answer>;

const solve = subgraphWithTask('solve', {
  tools: [calculator],
  output: Answer,
  task: (request: string) => `Work this out with the calculator. ${request}`,
});

const verify = subgraphWithVerification('verify', {
  tools: [calculator],
  freshHistory: true,
  task: (answer: Answer, { agentInput }) =>
    `Check this answer.\nQuestion: ${String(agentInput)}\nAnswer: ${JSON.stringify(answer)}`,
});

const solveAndVerify = strategy<string, Answer>('checkedAnswer', ({ nodeStart, nodeFinish, edge, chain }) => {
  chain(nodeStart, solve, verify);
  edge(verify)
    .onCondition((verdict) => verdict.successful)
    .transformed((verdict) => verdict.input)
    .label('correct')
    .forwardTo(nodeFinish);
  edge(verify)
    .transformed((verdict) => `Your answer was rejected: ${verdict.feedback}`)
    .label('feedback')
    .forwardTo(solve);
});
// #endregion

export const checkedAnswer = agent({
  name: 'checkedAnswer',
  input: z.string().min(1),
  model: 'demo/accountant',
  strategy: solveAndVerify,
});
