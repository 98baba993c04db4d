// Makes room after a model has refused a prompt as too long. Nobody knows a model's context, so each step is tried on it.
import { mayRecover, node, type AssistantMessage, type LLMSession, type Message, type Node } from '../../graph/kit.js';
import { BRIDGE, compressHistory, preserved, startOfOpenTurn } from '../compression/compress-history.js';
import type { CompressionOptions } from '../compression/compress-history.js';
import { isOverflow } from '../compression/summary.js';
import { HistoryCompressionStrategy } from '../compression/strategies.js';
import { quoted } from '../wording.js';
import { shortened, SHORTEST_CUT, sizesOfParts } from './shortening.js';

/** What is left of a conversation's first message, when the summary after it has to do. */
const FIRST_MESSAGE_CHARACTERS = 2_000;

const sizeOf = (messages: readonly Message[]): number => quoted(messages).text.length;

/** The user message that the model is working on. It is never shortened, nor left to a summary. */
function currentRequest(prompt: readonly Message[]): Message | undefined {
  const untilOpenTurn = prompt.slice(0, startOfOpenTurn(prompt) + 1);
  return untilOpenTurn.findLast((message) => message.role === 'user' && message.text !== BRIDGE);
}

/** What a summary would take the place of. */
function compressible(llm: LLMSession): Message[] {
  const { prompt } = llm;
  const past = prompt.slice(0, startOfOpenTurn(prompt));
  const staying = new Set(preserved(llm, past, currentRequest(prompt)));
  return past.filter((message) => message.role !== 'system' && !staying.has(message));
}

/** Results, and earlier requests once a summary covers them. */
function shortenable({ prompt }: LLMSession, isSummarized: boolean): Message[] {
  const request = currentRequest(prompt);
  const earlier = isSummarized && request ? prompt.indexOf(request) : 0;
  return prompt.filter((message, at) => {
    if (message.role === 'tool') return !message.kept && !prompt[at - 1]?.kept;
    return message.role === 'user' && !message.kept && at < earlier;
  });
}

function shorten(llm: LLMSession, messages: readonly Message[], length: number): void {
  const chosen = new Set(messages);
  llm.rewritePrompt((prompt) => prompt.map((message) => (chosen.has(message) ? shortened(message, length) : message)));
}

function hasChanged(before: readonly Message[], { prompt }: LLMSession): boolean {
  return prompt.some((message, at) => message !== before[at]);
}

function unlessOverflow(error: unknown): false {
  if (isOverflow(error)) return false;
  throw error;
}

/**
 * Asks again after each step: one summary when the past is the larger part of the prompt, and otherwise the largest
 * results halved. It throws at once where it does not recover, since a promise more would reorder release 1's commands.
 */
export function recoverFromOverflow(
  failure: unknown,
  llm: LLMSession,
  request: (llm: LLMSession) => Promise<AssistantMessage>,
  compression: CompressionOptions = {},
): Promise<AssistantMessage> {
  let maySummarize = compression.strategy !== HistoryCompressionStrategy.NoCompression;
  let isSummarized = false;

  async function summarize(): Promise<void> {
    maySummarize = false;
    const before = llm.prompt;
    await compressHistory(llm, compression, currentRequest(before)).catch(unlessOverflow);
    isSummarized = hasChanged(before, llm);
  }

  function recover(error: unknown): Promise<AssistantMessage> {
    if (!isOverflow(error)) throw error;
    const askAgain = (): Promise<AssistantMessage> => request(llm).catch(recover);
    const { prompt } = llm;
    const long = shortenable(llm, isSummarized);
    const length = Math.floor(long.flatMap(sizesOfParts).reduce((most, size) => Math.max(most, size), 0) / 2);
    const canShorten = length >= SHORTEST_CUT;
    const past = maySummarize ? compressible(llm) : [];
    const isPastTheCause =
      past.length > 0 && (!canShorten || sizeOf(past) >= sizeOf(prompt.slice(startOfOpenTurn(prompt))));

    const problem = 'The prompt is too long for the model';
    if (mayRecover(llm, isPastTheCause ? `${problem}, so the history is compressed.` : undefined))
      return summarize().then(askAgain);
    const remedy = `${problem}, so its longest parts are shortened to ${length} characters.`;
    if (!mayRecover(llm, canShorten ? remedy : undefined)) throw error;
    shorten(llm, long, Math.max(length, SHORTEST_CUT));
    return askAgain();
  }
  return recover(failure);
}

/** For a conversation whose `turn` makes no room itself and has failed for lack of it, so that the next does not. */
export function nodeMakeRoom(name: string, compression: CompressionOptions): Node<unknown, null> {
  async function makeRoom(_: unknown, { llm }: { llm: LLMSession }): Promise<null> {
    const before = llm.prompt;
    const first = before.find(({ role }) => role === 'user');
    await compressHistory(llm, compression);
    // Compression spares the first message, which may be what fills the context.
    const isLargest = first && before.every((message) => sizeOf([message]) <= sizeOf([first]));
    if (isLargest && !first.kept && hasChanged(before, llm)) shorten(llm, [first], FIRST_MESSAGE_CHARACTERS);
    return null;
  }
  return node(name, makeRoom, {});
}
