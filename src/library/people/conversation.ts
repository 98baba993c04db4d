import {
  AgentError,
  annotate,
  assistant,
  createStorageKey,
  mayRecover,
  node,
  shorten,
  subgraph,
} from '../../graph/kit.js';
import type { Context, Duration, LLMSession, Message, Node, Result } from '../../graph/kit.js';
import { nodeLLMCompressHistory } from '../compression/compress-history.js';
import { HistoryCompressionStrategy } from '../compression/strategies.js';
import { nodeMakeRoom } from '../recovery/overflow.js';
import {
  compressionOptions,
  wireToolLoop,
  type HistoryCompressionConfig,
  type ToolLoopOptions,
} from '../strategies/single-run.js';
import { conversationOf, toJsonText } from '../wording.js';
import { leaveMessages, recallMessages } from './remembered.js';

/** Settings of a conversation. */
export interface ConversationOptions extends ToolLoopOptions {
  /** The conversation ends when no message comes for this long. The default is one day. */
  idleTimeout?: Duration;
  /** After it has idled out, the next run under its id starts with its messages, for 30 days. */
  remember?: boolean;
  /** Turns a message into its reply. The default is the plain tool loop. */
  turn?: Node<string, string>;
  /** Also asked after each reply. By default a history is summarised at 200,000 characters, or when the model refuses it. */
  compression?: HistoryCompressionConfig | false;
  /** The reply to a turn that failed. Watchers get the cause as a `caught` event. */
  failureReply?: string;
  /** The reply to a turn that a client interrupted. */
  interruptedReply?: string;
}

const DEFAULT_COMPRESSION: HistoryCompressionConfig = {
  isHistoryTooBig: (prompt) => toJsonText(prompt).length > 200_000,
};

const lastReply = createStorageKey<string>('conversation.lastReply');
const failedPrompt = createStorageKey<Message[]>('conversation.failedPrompt');

function endTurnEarly(llm: LLMSession, prompt: readonly Message[], reply: string): string {
  llm.rewritePrompt(() => [...prompt, assistant(reply)]);
  return reply;
}

function turnOf(options: ConversationOptions, compression?: HistoryCompressionConfig): Node<string, Result<string>> {
  const { turn, parallelTools, interruptedReply = 'Stopped.' } = options;
  const onOverflow = compression ? undefined : { strategy: HistoryCompressionStrategy.NoCompression };
  const answering = subgraph<string, string>(
    'turn',
    {
      onInterrupt: ({ llm }) => endTurnEarly(llm, conversationOf(llm), interruptedReply),
      // `attempt()` takes the prompt back. If a turn paid and then failed, the model would not know, and pay again.
      onFailure: (_failure, { llm, storage }) => storage.set(failedPrompt, conversationOf(llm)),
    },
    (graph) => {
      if (turn) graph.chain(graph.nodeStart, turn, graph.nodeFinish);
      else wireToolLoop(graph, graph.nodeStart, graph.nodeFinish, { parallelTools, compression, onOverflow });
    },
  );
  return annotate(answering, { audience: 'user' }).attempt();
}

/** A model's long answer is cut, since failing on it would end the conversation. */
function replyWithinLimit(text: string, ctx: Context): void {
  try {
    ctx.reply(text);
  } catch (error) {
    if (!(error instanceof AgentError && error.code === 'PayloadTooLarge')) throw error;
    replyWithinLimit(shorten(text, Math.floor(text.length * 0.9)), ctx);
  }
}

/**
 * Takes messages one at a time and replies to each, until none comes for `idleTimeout`. An input that
 * is not empty is the first message, and the output is the last reply.
 */
export function conversationStrategy(options: ConversationOptions = {}): Node<string, string> {
  const { name = 'conversation', idleTimeout = '1 day' } = options;
  const { failureReply = 'Sorry, something went wrong. Please try again.' } = options;
  const compression = options.compression === false ? undefined : (options.compression ?? DEFAULT_COMPRESSION);

  /** Gives whether room must be made before the next turn. */
  function sendReply(result: Result<string>, ctx: Context): boolean {
    const { llm, storage } = ctx;
    const text = result.ok ? result.value : failureReply;
    if (!result.ok) {
      const promptAtFailure = storage.remove(failedPrompt);
      endTurnEarly(llm, promptAtFailure ?? llm.prompt, text);
    }
    replyWithinLimit(text, ctx);
    storage.set(lastReply, text);
    if (result.ok || result.error.code !== 'ContextLengthExceeded') return false;
    return mayRecover(
      llm,
      options.turn && compression && 'The turn did not fit the model, so the history is compressed.',
    );
  }

  return subgraph(name, { locals: [lastReply, failedPrompt] }, ({ nodeStart, nodeFinish, edge, chain }) => {
    const listen = node('listen', (_: unknown, ctx) => ctx.nextMessage({ timeout: idleTimeout }), {});
    const turn = turnOf(options, compression);
    const reply = node('reply', sendReply);

    const recall = node('recall', (first: string, ctx) => recallMessages(ctx).then(() => first));
    const leave = node('remember', (_: unknown, ctx) => leaveMessages(ctx));
    const [begin, lastToListen] = options.remember ? [recall, leave] : [nodeStart, listen];
    if (options.remember) {
      chain(nodeStart, recall);
      edge(listen).onFailure().forwardTo(leave);
      edge(leave).onSuccessful().forwardTo(turn);
    }

    edge(begin)
      .onCondition((first) => first.trim() !== '')
      .label('has a first message')
      .forwardTo(turn);
    chain(begin, listen);
    edge(listen).onSuccessful().forwardTo(turn);
    edge(lastToListen)
      .onFailure()
      .transformed((_, { storage }) => storage.get(lastReply) ?? '')
      .label('idle')
      .forwardTo(nodeFinish);
    chain(turn, reply);
    if (compression && options.turn) {
      const makeRoom = nodeMakeRoom('makeRoom', compressionOptions(compression)).attempt();
      edge(reply)
        .onCondition((lacksRoom) => lacksRoom)
        .label('overflow')
        .forwardTo(makeRoom);
      chain(makeRoom, listen);
    }
    if (compression) {
      const { isHistoryTooBig } = compression;
      // A summary that fails is tried again after the next reply.
      const compress = nodeLLMCompressHistory<boolean>('compress', compressionOptions(compression)).attempt();
      edge(reply)
        .onCondition((_, { llm }) => isHistoryTooBig(llm.prompt))
        .label('isHistoryTooBig')
        .forwardTo(compress);
      chain(compress, listen);
    }
    chain(reply, listen);
  });
}
