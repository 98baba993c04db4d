import { agent, nodeLLMRequestWithoutTools, strategy } from 'polder';
import { z } from 'zod';

// #region routing
const answerOrDecline = strategy<string, string>('answerOrDecline', ({ nodeStart, nodeFinish, edge }) => {
  const ask = nodeLLMRequestWithoutTools('ask').attempt();

  edge(nodeStart).forwardTo(ask);
  edge(ask)
    .onSuccessful()
    .transformed((reply) => reply.text)
    .forwardTo(nodeFinish);
  edge(ask)
    .onFailure(({ code }) => code === 'ModelRefused' || code === 'ContentFiltered')
    .transformed(() => 'I cannot help with that.')
    .forwardTo(nodeFinish);
  edge(ask)
    .onFailure()
    .transformed(({ code }) => `Please try again later (${code}).`)
    .forwardTo(nodeFinish);
});
// #endregion

// #region budget
export const answer = agent({
  name: 'answer',
  input: z.string(),
  model: 'demo/answer',
  params: { maxOutputTokens: 2000 },
  budget: { modelCalls: 10, tokens: 50_000 },
  timeout: '10 minutes',
  strategy: answerOrDecline,
});
// #endregion
