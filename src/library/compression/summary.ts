// A summary of some messages: in one request, or in pieces if they do not fit the model's context.
import { AgentError, mayRecover, user, type LLMSession, type Message } from '../../graph/kit.js';
import { requestText } from '../asking.js';
import { quoted } from '../wording.js';

const SUMMARY_REQUEST =
  'Summarize the conversation so far, so that the work can go on from your summary alone. ' +
  'Keep the goals, what was done and found, exact names, ids and amounts, and what is still open.';
const SHORTEST_PIECE = 250;
const LONGEST_WORD = 100;
/** A full context cuts a summary off as the output limit does. Smaller pieces help only with the first, so few are tried. */
const CUT_OFF_RETRIES = 2;

export const isSystem = ({ role }: Message): boolean => role === 'system';

export function isOverflow(error: unknown): boolean {
  return error instanceof AgentError && error.code === 'ContextLengthExceeded';
}

function cutOffSummary(): AgentError {
  return new AgentError(
    'ModelFailed',
    'The output limit cut off the summary, so the history was left as it is. Raise maxOutputTokens.',
  );
}

function sessionWith(llm: LLMSession, messages: readonly Message[]): LLMSession {
  const side = llm.fork();
  side.rewritePrompt(() => messages);
  return side;
}

function pieceRequest(summary: string, piece: string): Message {
  const earlier = summary && `A summary of what came before, which yours must cover too:\n${summary}\n\n`;
  return user(
    `${SUMMARY_REQUEST}\n\n${earlier}A part of the conversation:\n${piece.toWellFormed()}\n\nWrite the summary now.`,
  );
}

/** Moved back to a gap between words, so that no id or amount is parted. */
function boundary(text: string, fraction: number): number {
  const at = Math.floor(text.length * fraction);
  const word = /[^\s,]*$/.exec(text.slice(Math.max(0, at - LONGEST_WORD), at))?.[0] ?? '';
  return fraction === 1 ? at : at - word.length;
}

/**
 * Each request has the summary so far and the next piece, and a piece that does not fit is halved. Pieces are fractions
 * of the text, so that their number rests on the recorded refusals, and not on sizes that a deploy may change.
 */
async function inPieces(llm: LLMSession, instructions: Message[], text: string): Promise<string> {
  let summary = '';
  let cutOffs = 0;
  for (let pieces = 2, done = 0; done < pieces;) {
    const piece = text.slice(boundary(text, done / pieces), boundary(text, (done + 1) / pieces));
    let failure: unknown = cutOffSummary();
    try {
      const reply = await requestText(sessionWith(llm, [...instructions, pieceRequest(summary, piece)]));
      if (!reply.truncated) {
        summary = reply.text;
        done++;
        continue;
      }
      if (++cutOffs > CUT_OFF_RETRIES) throw failure;
    } catch (error) {
      if (!isOverflow(error)) throw error;
      failure = error;
    }
    if (!mayHalve(llm, piece)) throw failure;
    [pieces, done] = [pieces * 2, done * 2];
  }
  return summary;
}

function mayHalve(llm: LLMSession, { length }: string, isWorthIt = length >= 2 * SHORTEST_PIECE): boolean {
  const remedy = `The history is too long for one summary, so it is read in pieces of ${Math.ceil(length / 2)} characters.`;
  return mayRecover(llm, isWorthIt ? remedy : undefined);
}

/** Throws the failure at once if pieces cannot help. */
export function summarizeInPieces(llm: LLMSession, messages: readonly Message[], failure: unknown): Promise<string> {
  const { text } = quoted(messages.filter((message) => !isSystem(message)));
  // However short the text is, pieces also leave out the attachments.
  if (!mayHalve(llm, text, isOverflow(failure) || undefined)) throw failure;
  return inPieces(llm, messages.filter(isSystem), text);
}

export async function summarize(llm: LLMSession, messages: readonly Message[]): Promise<string> {
  if (messages.every(isSystem)) return '';
  let failure: unknown;
  try {
    const { text, truncated } = await requestText(sessionWith(llm, [...messages, user(SUMMARY_REQUEST)]));
    if (!truncated) return text;
    failure = cutOffSummary();
  } catch (error) {
    if (!isOverflow(error)) throw error;
    failure = error;
  }
  return summarizeInPieces(llm, messages, failure);
}
