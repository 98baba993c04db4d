// How the library asks a model: after a node's input, on the side, and until the reply is not empty.
import { AgentError, node, toolResults, user } from '../graph/kit.js';
import type {
  AssistantMessage,
  Awaitable,
  Context,
  LLMSession,
  Message,
  ModelId,
  Node,
  ToolResult,
} from '../graph/kit.js';

export type Ask<Out> = (llm: LLMSession) => Awaitable<Out>;

function asking<In, Out>(name: string, toMessage: (input: In, ctx: Context) => Message, ask: Ask<Out>): Node<In, Out> {
  return node(
    name,
    (input: In, ctx) => {
      ctx.llm.appendPrompt(toMessage(input, ctx));
      return ask(ctx.llm);
    },
    {},
  );
}

export function afterText<Out>(name: string, ask: Ask<Out>): Node<string, Out> {
  return asking(name, (text: string, ctx) => user(text, ctx.takeAttachments()), ask);
}

export function afterMessage<Out>(name: string, ask: Ask<Out>): Node<Message, Out> {
  return asking(name, (message: Message) => message, ask);
}

export function afterResults<Out>(name: string, ask: Ask<Out>): Node<readonly ToolResult[], Out> {
  return asking(name, toolResults, ask);
}

/** A reply without tools, that is not empty. */
export function requestText(llm: LLMSession): Promise<AssistantMessage> {
  return requestNonEmpty(llm, () => llm.requestLLMWithoutTools());
}

/** A throwaway session for a question about the conversation, free of its tools and its required form of reply. */
export function sideSession(llm: LLMSession, model?: ModelId): LLMSession {
  const side = llm.fork();
  side.tools = [];
  side.params = { ...side.params, toolChoice: undefined, responseFormat: undefined };
  if (model) side.model = model;
  return side;
}

const EMPTY_REPLY_RETRIES = 2;

function emptyReplies({ reasoning, truncated }: AssistantMessage): AgentError {
  const remedy = truncated
    ? 'The output limit ended the last one: raise maxOutputTokens.'
    : 'Say in the prompt what to answer, or use another model.';
  return new AgentError(
    'ModelFailed',
    `The model gave ${EMPTY_REPLY_RETRIES + 1} empty replies in a row, with ${reasoning ? 'reasoning but ' : ''}no text and no tool call. ${remedy}`,
  );
}

export function removeFromPrompt(llm: LLMSession, unwanted: Message | undefined): void {
  llm.rewritePrompt((prompt) => prompt.filter((message) => message !== unwanted));
}

/** Gives the function that takes the message out again. */
export function appendForNow(llm: LLMSession, message: Message): () => void {
  llm.appendPrompt(message);
  const appended = llm.prompt.at(-1);
  return () => removeFromPrompt(llm, appended);
}

/** Hooks, and not wrappers, because each promise more would reorder the commands of release 1's runs. */
interface Remedies {
  /** Gives a reply after all, or throws. */
  recover?: (error: unknown) => Promise<AssistantMessage>;
  /** Asked about the last empty reply. */
  acceptsSilence?: (reply: AssistantMessage) => boolean;
  mend?: (reply: AssistantMessage) => Awaitable<AssistantMessage>;
}

export async function requestUntilNonEmpty(
  llm: LLMSession,
  request: (llm: LLMSession) => Promise<AssistantMessage>,
  { recover, acceptsSilence, mend }: Remedies = {},
): Promise<AssistantMessage> {
  let takeBackReminder: (() => void) | undefined;
  try {
    for (let retries = 0; ; retries++) {
      let reply: AssistantMessage;
      try {
        reply = await request(llm);
      } catch (error) {
        if (!recover) throw error;
        reply = await recover(error);
      }
      if (reply.toolCalls.length > 0 || reply.text.trim() !== '') return mend ? mend(reply) : reply;
      removeFromPrompt(llm, reply);
      if (retries === EMPTY_REPLY_RETRIES) {
        if (acceptsSilence?.(reply)) return { ...reply, text: '' };
        throw emptyReplies(reply);
      }
      takeBackReminder ??= appendForNow(llm, user('Your reply was empty. Answer again.'));
    }
  } finally {
    takeBackReminder?.();
  }
}

/**
 * Requests until the reply has text or a call: three times at most, and then fails with `ModelFailed`.
 * Empty replies, which providers refuse to be sent, leave no trace in the prompt.
 */
export function requestNonEmpty(
  llm: LLMSession,
  request: (llm: LLMSession) => Promise<AssistantMessage> = () => llm.requestLLM(),
): Promise<AssistantMessage> {
  return requestUntilNonEmpty(llm, request);
}
