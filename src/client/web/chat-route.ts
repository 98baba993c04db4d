// Everything that `useChat` asks of a server: messages, edits, approvals and reconnects.
import { randomUUID } from 'node:crypto';
import { AgentError, type ErrorCode } from '../../core/failure.js';
import { hashJson } from '../../core/hash.js';
import { preview } from '../../core/text.js';
import type { HumanRequest } from '../../format/people.js';
import type { Agent } from '../../graph/agent-definition.js';
import { isRateLimit } from '../../host/grpc.js';
import type { AgentClient, SendOptions } from '../agent-client.js';
import type { EventOptions, RunEvent } from '../events/run-event.js';
import { messagesOf, type SentMessage } from '../messages.js';
import { isPassing, RunLink } from '../run-link.js';
import type { WithCaller } from '../run-options.js';
import type { Run } from '../run.js';
import { attachmentsOf, chatIdInUrl, readPost, textOf, type ChatPost, type PagePart } from './chat-request.js';
import { isShownAs, PageReply } from './page-reply.js';
import { describeForUser, type UIContentOptions } from './ui-chunks.js';
import { asFailure, chunksOf, messageIdOfReply, streamResponse } from './ui-response.js';
import type { Approval } from './ui-tools.js';

/** Settings of a chat's route. Those of a run are for the one that a message starts. */
export interface ChatOptions<In = string, Caller = unknown>
  extends
    UIContentOptions,
    Pick<SendOptions<In, Caller>, 'input' | 'caller' | 'labels' | 'storage' | 'model' | 'priority'> {
  /** The run's id. The browser chooses the chat's id, so put the signed-in user's before it. */
  id: (chatId: string) => string;
  /** Which approvals the browser's user may give. By default none: they wait for somebody else. */
  userApproves?: boolean | ((request: HumanRequest & { kind: 'approval' }) => boolean);
  /** The name under which the user's approvals are recorded. */
  by?: string;
  headers?: Record<string, string>;
}

const STATUSES: Partial<Record<ErrorCode, number>> = {
  InvalidInput: 400,
  UnknownRequest: 409,
  RunClosed: 409,
  PayloadTooLarge: 413,
  FileTooLarge: 413,
  InboxFull: 429,
  FileStoreUnavailable: 503,
  NoWorker: 503,
  ServerUnavailable: 503,
};

const PASSED_OVER = 'The user has sent another message instead.';

/** Somebody else was quicker, or nothing is running. The response then tells what has come of it. */
function unlessTooLate(error: unknown): false {
  if (error instanceof AgentError && ['AlreadyAnswered', 'RunClosed', 'UnknownRun'].includes(error.code)) return false;
  throw error;
}

class Chat {
  private readonly run: Run<unknown>;

  constructor(
    private readonly client: AgentClient,
    private readonly options: ChatOptions<unknown>,
    chatId: string,
  ) {
    this.run = client.get(options.id(chatId));
  }

  /** The latest turn from its start, also if it has ended: the browser may have missed its end. */
  async reconnect(): Promise<Response> {
    const latest = (await this.messages()).at(-1);
    return latest ? this.respond(latest) : new Response(null, { status: 204, headers: this.options.headers });
  }

  /** Passes on the answers in a reply, and gives the rest of its turn. */
  async goOn({ message, answers }: ChatPost): Promise<Response> {
    const messageId = messageIdOfReply(message.id);
    const sent = (await this.messages()).find((known) => known.messageId === messageId);
    if (!sent) {
      const problem = `The conversation has no reply ${preview(message.id)} to go on with. Send a new message.`;
      throw new AgentError('UnknownRequest', problem);
    }
    await this.decide(answers);
    return this.respond(sent, message.parts);
  }

  async send(agent: string, { message, turn, answers }: ChatPost): Promise<Response> {
    const text = textOf(message);
    const attachments = await attachmentsOf(message, this.client);
    if (text.trim() === '' && attachments.length === 0)
      throw new AgentError('InvalidInput', 'The message has no text and no file.');
    // The same post again gets the same turn. To regenerate is to ask for another.
    const version = turn.again ? randomUUID() : hashJson([text, attachments.map((file) => 'url' in file && file.url)]);
    const messageId = `${turn.id}-${version.slice(-12)}`;

    if (turn.again) await this.stopTurn('The user has taken the message back.');
    else if ((await this.decide(answers)) && !(await this.messages()).some((known) => known.messageId === messageId))
      await this.stopTurn(PASSED_OVER);

    const { input, caller, labels, storage, model, priority } = this.options;
    const start = { id: this.run.id, input, caller, labels, storage, model, priority };
    return this.respond(await this.client.send(agent, text, { ...start, messageId, attachments, turn }));
  }

  private isUsers(request: HumanRequest): request is Approval {
    const { userApproves = false } = this.options;
    return request.kind === 'approval' && (typeof userApproves === 'function' ? userApproves(request) : userApproves);
  }

  private messages(): Promise<SentMessage[]> {
    return messagesOf(new RunLink(this.client.client, this.run.id));
  }

  private async approvals(): Promise<Approval[]> {
    const requests = (await this.run.pending().catch(unlessTooLate)) || [];
    return requests.filter((request) => request.kind === 'approval');
  }

  /** Tells whether any approval of the user's is left open. An answer to any other request counts for nothing. */
  private async decide(answers: ChatPost['answers']): Promise<boolean> {
    const { userApproves, by } = this.options;
    const open = userApproves ? (await this.approvals()).filter((request) => this.isUsers(request)) : [];
    const given = open.flatMap(({ id, call }) => {
      const answer = answers.find(({ requestId }) => requestId === id);
      if (!answer?.approved || isShownAs(call.args, answer.args)) return answer ?? [];
      const problem = `The approval of "${call.name}" is for other arguments than the call's, so nothing was run. Deny it, and ask again.`;
      throw new AgentError('UnknownRequest', problem);
    });
    for (const { requestId, approved, reason } of given) {
      const deciding = approved
        ? this.run.approve(requestId, { by, reason })
        : this.run.deny(requestId, reason, { by });
      await deciding.catch(unlessTooLate);
    }
    return given.length < open.length;
  }

  /** Or else the next message would wait behind an approval that nobody wants any more. */
  private async stopTurn(reason: string): Promise<void> {
    if (await this.run.interrupt().catch(unlessTooLate)) return;
    for (const { id } of await this.approvals()) await this.run.deny(id, reason).catch(unlessTooLate);
  }

  /** The turn before a message may come to an approval only now, and no page is left to ask for it. */
  private async *events(messageId: string, options?: EventOptions): AsyncIterable<RunEvent> {
    let taken = false;
    for await (const event of this.run.events(options)) {
      taken ||= event.type === 'message' && event.messageId === messageId;
      const earlier = !taken && event.type === 'request' && this.isUsers(event.request) && event.request.id;
      if (earlier && (await this.approvals()).some(({ id }) => id === earlier)) await this.stopTurn(PASSED_OVER);
      yield event;
    }
  }

  private respond({ cursor, messageId }: SentMessage, inPage: readonly PagePart[] = []): Response {
    const { showReasoning = true, headers } = this.options;
    const chat = { isUsers: (request: HumanRequest): request is Approval => this.isUsers(request) };
    const settings = { ...this.options, showReasoning, cursor, messageId, chat };
    const run = { events: this.events.bind(this, messageId), pending: () => this.run.pending() };
    return streamResponse((signal) => new PageReply(inPage).lacking(chunksOf(run, settings, signal)), headers);
  }
}

/** What the user can put right is said in full. */
function refusal(error: unknown, options: ChatOptions<unknown>): Response {
  const failure = asFailure(error);
  const isKnown = error instanceof AgentError || isPassing(error) || isRateLimit(error);
  const status = isKnown && STATUSES[failure.code];
  if (!status) throw error;
  const text = status < 500 && !options.describeError ? failure.message : describeForUser(failure, options);
  return new Response(text, { status, headers: { ...options.headers, 'content-type': 'text/plain; charset=utf-8' } });
}

/**
 * Answers the AI SDK's `useChat`: its POST of a message, an edit, a regenerate or an approval, and its GET of
 * `…/<chat id>/stream` to reconnect. The agent must take messages, as `conversationStrategy` does.
 */
export function handleChatRequest<In, Out, Caller = unknown>(
  client: AgentClient,
  agent: Agent<In, Out, Caller> | string,
  request: Request,
  options: ChatOptions<NoInfer<In>, NoInfer<Caller>> & WithCaller<NoInfer<Caller>>,
): Promise<Response>;
export async function handleChatRequest(
  client: AgentClient,
  agent: { name: string } | string,
  request: Request,
  options: ChatOptions<unknown>,
): Promise<Response> {
  if (typeof (options as Partial<ChatOptions> | undefined)?.id !== 'function')
    throw new AgentError(
      'InvalidInput',
      "handleChatRequest needs the option id, which makes a run's id from a chat's.",
    );
  try {
    if (request.method === 'GET') return await new Chat(client, options, chatIdInUrl(request.url)).reconnect();
    const post = await readPost(request);
    const chat = new Chat(client, options, post.chatId);
    if (post.message.role === 'assistant') return await chat.goOn(post);
    return await chat.send(typeof agent === 'string' ? agent : agent.name, post);
  } catch (error) {
    return refusal(error, options);
  }
}
