// A prompt that is too long for its model: how servers say so, and how one that says nothing shows it.
import type { Usage } from '../core/usage.js';
import { resultText } from '../prompt/pair-calls.js';
import type { AdapterRequest } from './adapter.js';

const OVERFLOW_CODE = /context_length_exceeded|exceed_context_size_error|context_window_exceeded/i;
/** Few servers have a code for it, and no two share a sentence. So a sentence counts that has one of each of these. */
const WHAT_HAS_A_SIZE =
  /context.?(length|window|size|limit)|model.?(len|token limit)|(prompt|input|sequence|message|conversation)s?.?(length|size|tokens?)|\bn_ctx\b|`inputs`|(total|number of) tokens|token limit|seq_len|tokens in (the )?(prompt|request)/i;
const IS_TOO_MUCH =
  /exceed|overflow|too.(long|large|many|big)|(longer|larger|greater|more) than|is only|reduce|not (enough|fit)|must (be <|have less)|(over|above) the (limit|max)|is full|reached|\d > /i;
/** Sentences that say both at once. */
const WHOLE_WORDINGS = [
  /maximum (context|prompt|input|sequence) (length|size)/i,
  /(prompt|input|request|payload|conversation|messages?|context|history|entity|body)[\s_]*(is |are |was )?too.?(long|large|big)/i,
  /(prompt|input|conversation) is (longer|larger) than|out of context|\btokens\)? (is|are) too (long|many)/i,
  // An error tells the prompt's size only if that is what is wrong.
  /^(?=.*\btokens\b)(?!.*(minimum|too (small|short))).*(prompt|input|conversation) (has|contains) \d/is,
  /too many (input |prompt |total )?tokens|token.limit.exceeded|too (long|large) for (the |this )?model/i,
  /(prompt|input|request|conversation|messages?|tokens?)\b.{0,40}\bexceed\w* .{0,30}(context|tokens?\b|max\w* length)/i,
  /reduce the length of|range of input length|context the overflows|prompt exceeds max|(content|output|text)': string too long/i,
  // Bedrock checks the prompt's characters against a schema. It names any other field that is too long.
  /malformed input request: (#(\/(prompt|inputText|messages?|chat_history\S*|system\S*|messages\S*text))?: )?expected maxLength/i,
  /(上下文|输入|提示词?).{0,12}(超[过出长限]|过长)|超[过出].{0,12}(上下文|最大长度)/,
];
/**
 * These sound like another limit. But no wait lets through a request that is larger than a whole minute's tokens, and
 * vLLM gives the output what the prompt has left of the context.
 */
const IN_DISGUISE = /request too large.*tokens per|max_tokens must be at least 1, got -/i;
/** These speak of tokens and of too much, and a shorter prompt is not their cure. */
const ANOTHER_LIMIT =
  /rate.?limit|per (min|hour|day|sec)|\b[TR]P[MD]\b|quota|throttl|please wait|credits|deadline exceeded|context cancel/i;
const OF_THE_OUTPUT = /max_?(output_|completion_|new_)?tokens|output tokens|completion tokens/i;
const OF_THE_PROMPT = /context|prompt|input|messages/i;

/** Whether an error, with its codes, says that the prompt is too long. */
export function isOverflow(description: string, status: number | undefined): boolean {
  if (OVERFLOW_CODE.test(description) || IN_DISGUISE.test(description)) return true;
  if (status === 413 && (IS_TOO_MUCH.test(description) || description.includes('no body'))) return true;
  if (status === 429 || ANOTHER_LIMIT.test(description)) return false;
  if (OF_THE_OUTPUT.test(description) && !OF_THE_PROMPT.test(description)) return false;
  if (WHOLE_WORDINGS.some((wording) => wording.test(description))) return true;
  return WHAT_HAS_A_SIZE.test(description) && IS_TOO_MUCH.test(description);
}

/** Ordinary text has three to five. Runs of spaces and rules, which may have far more, are not counted. */
const MOST_CHARACTERS_A_TOKEN = 6;
/** No server's context is smaller. */
const FEWEST_TOKENS = 2_048;

/** A warning, if the server has counted so few tokens that it cannot have read the whole prompt. */
export function silentCutWarning({ system, messages }: AdapterRequest, usage: Usage | undefined): string | undefined {
  if (!usage?.inputTokens) return undefined;
  const texts = messages.flatMap((message) =>
    message.role === 'tool' ? message.results.map(resultText) : message.text,
  );
  const characters = [system, ...texts].reduce((sum, text) => sum + text.replace(/(\W)\1+/g, '$1').length, 0);
  if (characters <= MOST_CHARACTERS_A_TOKEN * Math.max(usage.inputTokens, FEWEST_TOKENS)) return undefined;
  return `The server counted ${usage.inputTokens} tokens in a prompt of ${characters} characters, so it has probably truncated the prompt without saying so. Ollama does that past its context length, which may be 4,096 tokens: start it with a larger OLLAMA_CONTEXT_LENGTH, or compress the history sooner.`;
}
