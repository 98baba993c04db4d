import { AgentError } from '../core/failure.js';
import type { LLMSession } from '../graph/llm-session.js';
import { user, type AssistantMessage, type Message } from '../prompt/messages.js';
import { isEmptyReply } from '../prompt/pair-calls.js';

const EMPTY_REPLY_RETRIES = 2;

function refusal({ reasoning, truncated }: AssistantMessage): AgentError {
  const remedy = truncated
    ? 'The output limit ended the last one: raise maxOutputTokens.'
    : 'Say in the prompt what to answer, or use another model.';
  return new AgentError(
    'ModelFailed',
    `The model gave ${EMPTY_REPLY_RETRIES + 1} empty replies in a row, with ${reasoning ? 'reasoning but ' : ''}no text and no tool call. ${remedy}`,
  );
}

/**
 * Requests until the reply has text or a call: three times at most, and then fails with `ModelFailed`.
 * Empty replies, which providers refuse to be sent, leave no trace in the prompt.
 */
export async function requestNonEmpty(
  llm: LLMSession,
  request: (llm: LLMSession) => Promise<AssistantMessage> = () => llm.requestLLM(),
): Promise<AssistantMessage> {
  const remove = (unwanted?: Message): void =>
    llm.rewritePrompt((prompt) => prompt.filter((message) => message !== unwanted));
  let reminder: Message | undefined;
  try {
    for (let retries = 0; ; retries++) {
      const reply = await request(llm);
      if (!isEmptyReply(reply)) return reply;
      remove(reply);
      if (retries === EMPTY_REPLY_RETRIES) throw refusal(reply);
      if (reminder) continue;
      llm.appendPrompt(user('Your reply was empty. Answer again.'));
      reminder = llm.prompt.at(-1);
    }
  } finally {
    if (reminder) remove(reminder);
  }
}
