// An answer that the output limit cut off. "You may take both, unless" must not pass for a whole one.
import {
  AgentError,
  assistant,
  user,
  type AssistantMessage,
  type ErrorCode,
  type LLMSession,
} from '../../graph/kit.js';
import { appendForNow, removeFromPrompt } from '../asking.js';

const CONTINUATIONS = 2;
const GO_ON =
  'The output limit cut your reply off. Go on from its last character, with a space first if one belongs there. Repeat nothing.';
const CUT_OFF_NOTE = '\n\n[The output limit cut this answer off.]';
/** After these, the part that there is still serves better than a failure. */
const ENDS_CONTINUING: readonly ErrorCode[] = ['ModelFailed', 'ContextLengthExceeded', 'BudgetExceeded'];
/** A shorter repeat may be meant, as in a number or a table. */
const SHORTEST_REPEAT = 20;

/** Models repeat the last words all the same, or start again. */
function joined(text: string, more: string): string {
  const opening = more.slice(0, SHORTEST_REPEAT);
  if (opening.length < SHORTEST_REPEAT) return text + more;
  const repeatAt = text.lastIndexOf(opening);
  if (repeatAt >= 0 && more.startsWith(text.slice(repeatAt))) return text.slice(0, repeatAt) + more;
  return text + more;
}

function orNothing(error: unknown): undefined {
  if (!(error instanceof AgentError && ENDS_CONTINUING.includes(error.code))) throw error;
}

/** The whole answer, as one message in the prompt. If it is still not whole, its last line says so. */
export async function continueAnswer(llm: LLMSession, first: AssistantMessage): Promise<AssistantMessage> {
  let answer = first;
  const replaceAnswer = (text: string, truncated: boolean | undefined): void => {
    removeFromPrompt(llm, answer);
    llm.appendPrompt({ ...assistant(text), model: first.model, reasoning: first.reasoning, truncated });
    answer = llm.prompt.at(-1) as AssistantMessage;
  };
  for (let done = 0; answer.truncated && done < CONTINUATIONS; done++) {
    const takeBack = appendForNow(llm, user(GO_ON));
    const more = await llm.requestLLM().catch(orNothing);
    // The text was the preamble of a call.
    if (more?.toolCalls.length) return more;
    takeBack();
    removeFromPrompt(llm, more);
    if (!more?.text.trim()) break;
    const text = joined(answer.text, more.text);
    if (more.truncated && text === answer.text) break;
    replaceAnswer(text, more.truncated);
  }
  if (answer.truncated) replaceAnswer(answer.text + CUT_OFF_NOTE, true);
  return answer;
}
