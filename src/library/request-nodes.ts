import { node, type Node } from '../graph/node.js';
import { toolResults, user, type AssistantMessage, type ToolResult } from '../prompt/messages.js';

/** Appends its input as user text, and asks the model. */
export function nodeLLMRequest(name = 'nodeLLMRequest'): Node<string, AssistantMessage> {
  return node(name, (text: string, { llm }) => (llm.appendPrompt(user(text)), llm.requestLLM()), {});
}

/** Appends tool results, and asks the model. */
export function nodeLLMSendToolResults(name = 'nodeLLMSendToolResults'): Node<readonly ToolResult[], AssistantMessage> {
  return node(
    name,
    (results: readonly ToolResult[], { llm }) => (llm.appendPrompt(toolResults(results)), llm.requestLLM()),
    {},
  );
}
