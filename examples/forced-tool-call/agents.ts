// The graph, not the model, decides that a tool is called before the answer.
import {
  agent,
  nodeExecuteTools,
  nodeLLMRequestOnlyCallingTools,
  nodeLLMSendToolResultsWithoutTools,
  strategy,
} from 'polder';
import { z } from 'zod';
import { getFavoritePet } from './tools.js';

// #region graph
const lookUpThenAnswer = strategy<string, string>('favoritePet', ({ nodeStart, nodeFinish, edge }) => {
  const requestTool = nodeLLMRequestOnlyCallingTools('requestFavoritePetTool');
  const executeTools = nodeExecuteTools('executeTools');
  const answer = nodeLLMSendToolResultsWithoutTools('answerWithToolResult');

  edge(nodeStart).forwardTo(requestTool);
  edge(requestTool).onToolCalls().forwardTo(executeTools);
  edge(executeTools).forwardTo(answer);
  edge(answer).onTextMessage().forwardTo(nodeFinish);
});

export const favoritePet = agent({
  name: 'favoritePet',
  input: z.string().min(1),
  model: 'demo/pets',
  tools: [getFavoritePet],
  strategy: lookUpThenAnswer,
});
// #endregion
