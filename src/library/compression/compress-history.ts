import { assistant, node, user, type LLMSession, type Message, type ModelId, type Node } from '../../graph/kit.js';
import { sideSession } from '../asking.js';
import { HistoryCompressionStrategy } from './strategies.js';
import { isOverflow, summarizeInPieces } from './summary.js';

/** How a history is compressed. */
export interface CompressionOptions {
  /** The default is `HistoryCompressionStrategy.WholeHistory`. */
  strategy?: HistoryCompressionStrategy;
  /** The model that summarises. The default is the session's. */
  retrievalModel?: ModelId;
}

/** Stands between two replies. */
export const BRIDGE = 'Continue.';

/** Where the part begins that the model has yet to answer: its last calls with what follows, or a last user message. */
export function startOfOpenTurn(prompt: readonly Message[]): number {
  const roles = prompt.map(({ role }) => role);
  const lastReply = roles.lastIndexOf('assistant');
  const reply = prompt[lastReply];
  if (reply?.role === 'assistant' && reply.toolCalls.length > 0) return lastReply;
  const lastSaid = Math.max(roles.lastIndexOf('user'), roles.lastIndexOf('tool'));
  return lastSaid > lastReply ? lastSaid : prompt.length;
}

function distinctSystemMessages(prompt: readonly Message[]): Message[] {
  const byText = new Map(prompt.flatMap((message) => (message.role === 'system' ? [[message.text, message]] : [])));
  return [...byText.values()];
}

/** The first user message, the kept ones and `also`, in their order. */
export function preserved(llm: LLMSession, past: readonly Message[], also?: Message): Message[] {
  // Trimming knows which calls and results belong to a kept message.
  const side = llm.fork();
  side.rewritePrompt(() => past);
  side.leaveLastNMessages(0);
  const spared = new Set([...side.prompt, also]);
  const taskAt = past.findIndex(({ role }) => role === 'user');
  return past.filter((message, at) => at === taskAt || (message.role !== 'system' && spared.has(message)));
}

function rebuilt(
  llm: LLMSession,
  prompt: readonly Message[],
  openAt: number,
  summary: string,
  also?: Message,
): Message[] {
  const head = [...preserved(llm, prompt.slice(0, openAt), also), ...(summary === '' ? [] : [assistant(summary)])];
  const open = prompt.slice(openAt).filter(({ role }) => role !== 'system');
  // Some providers refuse two replies in a row, or calls that follow a reply.
  const bridged = head.flatMap((message, at) => {
    const next = head[at + 1] ?? open[0];
    return message.role === 'assistant' && next?.role === 'assistant' ? [message, user(BRIDGE)] : [message];
  });
  return [...distinctSystemMessages(prompt), ...bridged, ...open];
}

/** `spared` stays word for word, as a kept message does. */
export async function compressHistory(llm: LLMSession, options: CompressionOptions, spared?: Message): Promise<void> {
  const { strategy = HistoryCompressionStrategy.WholeHistory, retrievalModel } = options;
  const { prompt } = llm;
  const openAt = startOfOpenTurn(prompt);
  const past = prompt.slice(0, openAt);
  if (past.every(({ role }) => role === 'system')) return;
  const side = sideSession(llm, retrievalModel);
  side.rewritePrompt(() => past);
  let summary: string | undefined;
  try {
    summary = await strategy(side);
  } catch (error) {
    // Such as a search for facts, which cannot be made in pieces. A plain summary has been tried that way already.
    if (!isOverflow(error) || strategy === HistoryCompressionStrategy.WholeHistory) throw error;
    summary = await summarizeInPieces(side, past, error);
  }
  if (summary !== undefined) llm.rewritePrompt((current) => rebuilt(llm, current, openAt, summary, spared));
}

/**
 * Replaces the history with its system messages, its first user message, its kept messages and a summary. What
 * the model has yet to answer stays word for word: the last calls and their results, or a last user message.
 */
export function replaceHistoryWithTLDR(llm: LLMSession, options: CompressionOptions = {}): Promise<void> {
  return compressHistory(llm, options);
}

/** Compresses the history, and passes its input on. Tool results that wait to be sent are kept. */
export function nodeLLMCompressHistory<T>(name = 'nodeLLMCompressHistory', options?: CompressionOptions): Node<T, T> {
  return node(
    name,
    async (input: T, { llm }) => {
      await replaceHistoryWithTLDR(llm, options);
      return input;
    },
    {},
  );
}
