import { unwrap, user, type LLMSession, type Message, type Result } from '../../graph/kit.js';
import { checkCount, objectOf, textList } from '../shapes.js';
import { isSystem, summarize } from './summary.js';

/** Writes what takes the place of a history. `undefined` leaves the history as it is. */
export type HistoryCompressionStrategy = (llm: LLMSession) => Promise<string | undefined>;

/** Something to remember from a history. */
export interface Concept {
  keyword: string;
  description: string;
  /** `single` keeps one fact. The default is `multiple`. */
  factType?: 'single' | 'multiple';
}

/** The ready strategies. Each is given a throwaway session that holds the history to compress. */
export interface HistoryCompressionStrategies {
  /** One summary of everything. */
  readonly WholeHistory: HistoryCompressionStrategy;
  /** A summary of each stretch that a system message leads. */
  readonly WholeHistoryMultipleSystemMessages: HistoryCompressionStrategy;
  readonly NoCompression: HistoryCompressionStrategy;
  /** A summary of the last `count` messages. Older ones are dropped. */
  FromLastNMessages(count: number): HistoryCompressionStrategy;
  /** A summary of the messages from `time` on. Older ones are dropped. */
  FromTimestamp(time: Date | number): HistoryCompressionStrategy;
  /** A summary of every `size` messages. */
  Chunked(size: number): HistoryCompressionStrategy;
  /** The facts about each concept. If none are found, `fallback` runs; the default leaves the history. */
  FactRetrieval(
    concepts: readonly Concept[],
    options?: { fallback?: HistoryCompressionStrategy },
  ): HistoryCompressionStrategy;
}

const isSpoken = (message: Message): boolean => !isSystem(message);

function lastMessages(llm: LLMSession, count: number): readonly Message[] {
  const side = llm.fork();
  // Trimming would spare earlier kept messages, which are no part of this stretch.
  side.rewritePrompt((prompt) => prompt.map((message) => (message.kept ? { ...message, kept: false } : message)));
  side.leaveLastNMessages(count);
  return side.prompt;
}

/** A cut that would part a result from its call moves back to the call, which the session then keeps too. */
function safeCut(llm: LLMSession, cut: number): number {
  const spoken = indexesOf(llm.prompt, isSpoken);
  const left = lastMessages(llm, spoken.filter((index) => index >= cut).length).filter(isSpoken);
  return Math.min(cut, spoken[spoken.length - left.length] ?? cut);
}

/** Summarises the pieces between cuts, one after another. */
async function summarizePieces(llm: LLMSession, cuts: readonly number[]): Promise<string> {
  const { prompt } = llm;
  const starts = [...new Set([0, ...cuts.map((cut) => safeCut(llm, cut))])];
  const summaries: string[] = [];
  for (const [index, start] of starts.entries()) {
    const piece = prompt.slice(0, starts[index + 1]).filter((message, at) => at >= start || isSystem(message));
    summaries.push(await summarize(llm, piece));
  }
  return summaries.filter(Boolean).join('\n\n');
}

function indexesOf(prompt: readonly Message[], test: (message: Message) => boolean): number[] {
  return prompt.flatMap((message, index) => (test(message) ? [index] : []));
}

function findFacts(llm: LLMSession, { keyword, description, factType }: Concept): Promise<Result<{ facts: string[] }>> {
  const side = llm.fork();
  const wanted = factType === 'single' ? 'the one most important fact' : 'every fact';
  side.appendPrompt(
    user(`From the conversation so far, list ${wanted} about "${keyword}": ${description}\nList none if it has none.`),
  );
  return side.requestLLMStructured(objectOf({ facts: textList }));
}

async function retrieveFacts(llm: LLMSession, concepts: readonly Concept[]): Promise<string | undefined> {
  const sections: string[] = [];
  for (const concept of concepts) {
    // Skipping a concept whose reply was invalid would lose its facts for good, since the history is dropped next.
    const { facts } = unwrap(await findFacts(llm, concept));
    const kept = concept.factType === 'single' ? facts.slice(0, 1) : facts;
    if (kept.length > 0) sections.push([`${concept.keyword} (${concept.description}):`, ...kept].join('\n- '));
  }
  return sections.length === 0 ? undefined : ['Facts from the conversation so far.', ...sections].join('\n\n');
}

/** The ready ways to compress a history. */
export const HistoryCompressionStrategy: HistoryCompressionStrategies = {
  WholeHistory: (llm) => summarize(llm, llm.prompt),
  WholeHistoryMultipleSystemMessages: (llm) => summarizePieces(llm, indexesOf(llm.prompt, isSystem)),
  NoCompression: () => Promise.resolve(undefined),
  FromLastNMessages(count) {
    checkCount('The count of FromLastNMessages', count);
    return (llm) => summarize(llm, lastMessages(llm, count));
  },
  FromTimestamp: (time) => (llm) => {
    const spoken = llm.prompt.filter(isSpoken);
    const first = spoken.findIndex((message) => (llm.timeOf(message) ?? 0) >= +time);
    return summarize(llm, lastMessages(llm, first < 0 ? 0 : spoken.length - first));
  },
  Chunked(size) {
    checkCount('The size of Chunked', size);
    return (llm) => {
      const cuts = indexesOf(llm.prompt, isSpoken).filter((_, ordinal) => ordinal % size === 0);
      return summarizePieces(llm, cuts);
    };
  },
  FactRetrieval: (concepts, options) => async (llm) => (await retrieveFacts(llm, concepts)) ?? options?.fallback?.(llm),
};
