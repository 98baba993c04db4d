import { assistant, node, user, type LLMSession, type Message, type ModelId, type Node } from '../../graph/kit.js';
import { sideSession } from '../asking.js';
import { HistoryCompressionStrategy } from './strategies.js';

/** How a history is compressed. */
export interface CompressionOptions {
  /** The default is `HistoryCompressionStrategy.WholeHistory`. */
  strategy?: HistoryCompressionStrategy;
  /** The model that summarises. The default is the session's. */
  retrievalModel?: ModelId;
}

/** Where the part begins that the model has yet to answer: its last calls with what follows, or a last user message. */
function startOfOpenTurn(prompt: readonly Message[]): number {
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

function rebuilt(prompt: readonly Message[], openAt: number, summary: string): Message[] {
  const task = prompt.slice(0, openAt).find(({ role }) => role === 'user');
  const open = prompt.slice(openAt).filter(({ role }) => role !== 'system');
  const head = [...distinctSystemMessages(prompt), ...(task ? [task] : [])];
  if (summary === '') return [...head, ...open];
  // Some providers refuse two replies in a row, or calls that follow a reply.
  const bridge = open[0]?.role === 'assistant' ? [user('Continue.')] : [];
  return [...head, assistant(summary), ...bridge, ...open];
}

/**
 * Replaces the history with its system messages, its first user message and a summary. What the model
 * has yet to answer stays word for word: the last calls and their results, or a last user message.
 */
export async function replaceHistoryWithTLDR(llm: LLMSession, options: CompressionOptions = {}): Promise<void> {
  const { strategy = HistoryCompressionStrategy.WholeHistory, retrievalModel } = options;
  const { prompt } = llm;
  const openAt = startOfOpenTurn(prompt);
  const past = prompt.slice(0, openAt);
  if (past.every(({ role }) => role === 'system')) return;
  const side = sideSession(llm, retrievalModel);
  side.rewritePrompt(() => past);
  const summary = await strategy(side);
  if (summary !== undefined) llm.rewritePrompt((current) => rebuilt(current, openAt, summary));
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
