// How the ready loops ask, so that what they get is calls or a whole answer.
import {
  AgentError,
  mayRecover,
  user,
  type AssistantMessage,
  type Awaitable,
  type Edge,
  type LLMSession,
} from '../../graph/kit.js';
import { appendForNow, removeFromPrompt, requestUntilNonEmpty } from '../asking.js';
import type { CompressionOptions } from '../compression/compress-history.js';
import { preview } from '../wording.js';
import { continueAnswer } from './cut-off.js';
import { recoverFromOverflow } from './overflow.js';
import { writtenCallIn } from './written-call.js';

const WRITTEN_CALL_RETRIES = 2;
const CALL_PROPERLY =
  'Your reply has a tool call written as text, which runs nothing. If you meant to call the tool now, make a real call. Otherwise give your answer.';

interface Asking {
  compression?: CompressionOptions;
  /** The loop has run calls, so the model may have nothing left to say. */
  followsCalls?: boolean;
  /** The answer is to be JSON, which has its own repairs. */
  isStructured?: boolean;
}

/** A failed call needs telling of, and a reply that ran out of room was no choice to say nothing. */
function isSilenceAnAnswer(llm: LLMSession, reply: AssistantMessage): boolean {
  const last = llm.prompt.findLast((message) => message.role === 'tool');
  if (reply.truncated || !last?.results.every(({ result }) => result.ok)) return false;
  return mayRecover(llm, 'The model has nothing to say after its last call, so its reply is empty.');
}

/** A reply that is not empty, after making room for the prompt if need be. `mend` has the last word on it. */
export function requestWithRoom(
  llm: LLMSession,
  request: (llm: LLMSession) => Promise<AssistantMessage>,
  { compression, followsCalls }: Asking = {},
  mend?: (reply: AssistantMessage) => Awaitable<AssistantMessage>,
): Promise<AssistantMessage> {
  return requestUntilNonEmpty(llm, request, {
    recover: (error) => recoverFromOverflow(error, llm, request, compression),
    acceptsSilence: (reply) => followsCalls === true && isSilenceAnAnswer(llm, reply),
    mend,
  });
}

async function askForRealCall(
  llm: LLMSession,
  reply: AssistantMessage,
  asking: Asking,
  retries: number,
): Promise<AssistantMessage> {
  if (retries === WRITTEN_CALL_RETRIES) {
    throw new AgentError(
      'ModelFailed',
      `The model wrote a call as text ${retries + 1} times, so no tool ran: ${preview(reply.text)}. Turn on its server's parser of tool calls, or use another model.`,
    );
  }
  const takeBack = appendForNow(llm, user(CALL_PROPERLY));
  try {
    return await requestInLoop(llm, { ...asking, followsCalls: false }, retries + 1);
  } finally {
    takeBack();
    removeFromPrompt(llm, reply);
  }
}

export function requestInLoop(llm: LLMSession, asking: Asking = {}, retries = 0): Promise<AssistantMessage> {
  function mend(reply: AssistantMessage): Awaitable<AssistantMessage> {
    if (reply.toolCalls.length > 0) return reply;
    const { toolChoice, responseFormat } = llm.params;
    const isStructured = asking.isStructured ?? responseFormat !== undefined;
    const written = writtenCallIn(reply.text, toolChoice === 'none' ? [] : llm.tools.map(({ name }) => name));
    // A structured answer may rightly have the shape of a call.
    const mayBeMeant = written === 'likely' || (isStructured && /^\s*[[{`]/.test(reply.text));
    const isCall = written !== undefined && (retries === 0 || !mayBeMeant);
    if (mayRecover(llm, isCall ? 'The model wrote a call as text, which is not run.' : undefined))
      return askForRealCall(llm, reply, asking, retries);
    if (!reply.truncated) return reply;
    const remedy = 'The output limit cut the answer off, so the model is asked to go on.';
    return mayRecover(llm, isStructured ? undefined : remedy) ? continueAnswer(llm, reply) : reply;
  }
  return requestWithRoom(llm, () => llm.requestLLM(), asking, mend);
}

/**
 * Asks as the ready loops do. It makes room for a prompt that is too long, asks again after an empty reply or a call
 * that is written as text, and has a cut-off answer continued. After calls that succeeded, the reply may be empty.
 */
export function requestAnswer(llm: LLMSession, compression?: CompressionOptions): Promise<AssistantMessage> {
  return requestInLoop(llm, { compression, followsCalls: llm.prompt.at(-1)?.role === 'tool' });
}

/** As `onTextMessage`, and for an empty reply too. */
export function onAnswer(edge: Edge<AssistantMessage>): Edge<string> {
  return edge
    .onCondition(({ toolCalls }) => toolCalls.length === 0)
    .transformed(({ text }) => text)
    .label('onTextMessage');
}
