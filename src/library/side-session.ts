import type { LLMSession } from '../graph/llm-session.js';
import type { ModelId } from '../prompt/messages.js';

/** A throwaway session for a question about the conversation, free of its tools and its required form of reply. */
export function sideSession(llm: LLMSession, model?: ModelId): LLMSession {
  const side = llm.fork();
  side.tools = [];
  side.params = { ...side.params, toolChoice: undefined, responseFormat: undefined };
  if (model) side.model = model;
  return side;
}
