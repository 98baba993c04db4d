// What `useChat` posts. Nothing in it is trusted: the run has the conversation, so only the last message is read.
import { AgentError } from '../../core/failure.js';
import { isRecord } from '../../core/json.js';
import { preview } from '../../core/text.js';
import type { MessageTurn } from '../../format/people.js';
import type { Attachment } from '../../prompt/messages.js';
import type { AgentClient } from '../agent-client.js';

const MAX_ID_CHARACTERS = 100;

export type PagePart = Record<string, unknown>;

export interface PageMessage {
  id: string;
  role: unknown;
  parts: PagePart[];
}

/** The user's answer to an approval, with the arguments that the page showed. */
export interface PageAnswer {
  requestId: string;
  approved: boolean;
  reason?: string;
  args: unknown;
}

export interface ChatPost {
  chatId: string;
  /** The user's message, or the reply that is to go on after its approvals. */
  message: PageMessage;
  turn: MessageTurn;
  answers: PageAnswer[];
}

function refuse(problem: string): never {
  throw new AgentError('InvalidInput', problem);
}

function checkedId(id: unknown, what: string): string {
  if (typeof id === 'string' && id !== '' && id.length <= MAX_ID_CHARACTERS) return id;
  return refuse(`${what} must be text of 1 to ${MAX_ID_CHARACTERS} characters, and is ${preview(id)}.`);
}

function isMessage(value: unknown): value is PageMessage {
  return isRecord(value) && typeof value.id === 'string' && Array.isArray(value.parts) && value.parts.every(isRecord);
}

function answersIn({ parts }: PageMessage): PageAnswer[] {
  return parts.flatMap(({ state, approval, input }) => {
    if (state !== 'approval-responded') return [];
    const { id, approved, reason } = isRecord(approval) ? approval : ({} as PagePart);
    if (typeof id !== 'string' || typeof approved !== 'boolean')
      return refuse(`An answer to an approval is { id, approved }, and this is ${preview(approval)}.`);
    return [{ requestId: id, approved, reason: typeof reason === 'string' ? reason : undefined, args: input }];
  });
}

export async function readPost(request: Request): Promise<ChatPost> {
  // Another site's form can post text with the user's cookies, but not JSON.
  if (!/^application\/json\b/i.test(request.headers.get('content-type') ?? ''))
    refuse('Send the body as application/json.');
  const body: unknown = await request.json().catch(() => undefined);
  const { id, messages, trigger, messageId } = isRecord(body) ? body : ({} as PagePart);
  const all = Array.isArray(messages) && messages.every(isMessage) ? messages : [];
  // `messageId` names the message that was edited, or the reply whose approvals were answered.
  const named = trigger === 'regenerate-message' ? undefined : all.find((message) => message.id === messageId);
  const message = named ?? all.at(-1) ?? refuse('Send what useChat sends: { id, messages }, each with id and parts.');
  if (message.role !== 'user' && message.role !== 'assistant')
    refuse(`The last message must be the user's, and its role is ${preview(message.role)}.`);
  const before = all.slice(0, all.indexOf(message)).findLast(({ role }) => role === 'user');
  const turn = {
    id: message.role === 'user' ? checkedId(message.id, "A message's id") : message.id,
    again: trigger === 'regenerate-message' || named !== undefined,
    after: before && checkedId(before.id, "A message's id"),
  };
  return { chatId: checkedId(id, "The chat's id"), message, turn, answers: all.flatMap(answersIn) };
}

/** `useChat` reconnects to `…/<chat id>/stream`. */
export function chatIdInUrl(url: string): string {
  const [, id] = /\/([^/]+)\/stream\/?$/.exec(new URL(url).pathname) ?? [];
  if (id === undefined) return refuse('Post a message here, or reconnect with a GET of …/<chat id>/stream.');
  try {
    return checkedId(decodeURIComponent(id), "The chat's id");
  } catch (error) {
    if (error instanceof URIError) refuse(`The chat's id ${preview(id)} is not encoded as a URL needs it.`);
    throw error;
  }
}

export function textOf({ parts }: PageMessage): string {
  return parts.flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? [text] : [])).join('\n\n');
}

async function attachmentOf({ url, mediaType, filename }: PagePart, client: AgentClient): Promise<Attachment> {
  const name = typeof filename === 'string' && filename !== '' ? filename : 'file';
  // A browser gives no type for a file whose ending it does not know.
  const type = typeof mediaType === 'string' && mediaType !== '' ? mediaType : 'application/octet-stream';
  if (typeof url === 'string' && /^https?:\/\//i.test(url))
    return { type: type.startsWith('image/') ? 'image' : 'file', url, mediaType: type, name };
  // No `polder-file:` either, which would let a user name another's file.
  const isData = typeof url === 'string' && url.startsWith('data:');
  const data = isData ? await fetch(url).catch(() => undefined) : undefined;
  if (!data) return refuse(`The file ${preview(name)} needs a data: or an https: URL, and has ${preview(url)}.`);
  return client.upload(await data.blob(), { name, mediaType: type });
}

/** A file that came as data goes into the store. One that came as an address is left to the provider. */
export function attachmentsOf({ parts }: PageMessage, client: AgentClient): Promise<Attachment[]> {
  return Promise.all(parts.filter(({ type }) => type === 'file').map((part) => attachmentOf(part, client)));
}
