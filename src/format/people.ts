// What passes between a run and the people it waits for. Stored format.
import { isTooDeep, MAX_KEPT_DEPTH, tooDeep } from '../core/depth.js';
import { failed, type Result } from '../core/failure.js';
import { FILE_SCHEME, isFileRef } from '../core/files.js';
import { isRecord, jsonBytes, type Json, type JsonSchema } from '../core/json.js';
import { formatBytes, preview } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import type { Attachment, ToolCall } from '../prompt/messages.js';
import { hashArguments } from './ledger.js';
import { MAX_MESSAGE_BYTES, REMEMBERED_IDS } from './limits.js';

const MAX_MESSAGE_ID_CHARACTERS = 200;

/** Something that a run waits for a person to answer. `deadline` is in milliseconds since 1970. */
export type HumanRequest = {
  id: string;
  node: string;
  deadline?: number;
  /** Who should answer. */
  assignee?: string;
  /** What the node wants shown beside a question. */
  data?: unknown;
} & ({ kind: 'question'; question: string; schema?: JsonSchema } | { kind: 'approval'; call: ToolCall });

/** A request travels with its arguments in stored form. A person is shown those that the tool would get. */
export function shownRequest(request: HumanRequest): HumanRequest {
  if (request.kind !== 'approval') return 'data' in request ? { ...request, data: decodeValue(request.data) } : request;
  return { ...request, call: { ...request.call, args: decodeValue(request.call.args) } };
}

/** A hash of what a question is about, whatever its words: its data, and the answers that it takes. */
export function substanceOf({ schema, data }: HumanRequest & { kind: 'question' }): string {
  return hashArguments({ schema, data } as Json);
}

/** What a person decides. `deny` is told to the model or the node, and `abort` fails the run. */
export type Decision = { by?: string; reason?: string } & (
  { action: 'answer'; value: Json } | { action: 'approve'; args?: Json } | { action: 'deny' } | { action: 'abort' }
);

/**
 * The argument of the `polder.answer` update. `runId` is the Temporal run in which the sender saw the
 * request. It tells a fresh answer from one that a reset re-applies.
 */
export type Answer = Decision & { requestId: string; runId?: string };

/** How a request ended. `withdrawn`: its branch, turn or run was cancelled. */
export interface RequestEnding {
  requestId: string;
  outcome: 'answered' | 'approved' | 'edited' | 'denied' | 'aborted' | 'timedOut' | 'withdrawn';
  by?: string;
  reason?: string;
}

/** The type of a refusal by a run that is continuing as new. The update can be sent again at once. */
export const BETWEEN_RUNS = 'BetweenRuns';

/** `buffered`: a run that was reset holds the answer until it reaches that request again. */
export interface AnswerReceipt {
  status: 'accepted' | 'buffered';
}

/** A message's place in a chat. A later message with the same `id` takes that place, as after an edit. */
export interface MessageTurn {
  id: string;
  /** It is known to replace a message, which an earlier run under this id may have answered. */
  again?: boolean;
  /** The `id` of the turn before it. */
  after?: string;
}

/** The argument of the `polder.send` update. */
export interface InboxMessage {
  id: string;
  text: string;
  attachments?: readonly Attachment[];
  turn?: MessageTurn;
}

/** Where in the run a message arrived: its reply is a later journal entry. */
export interface MessageReceipt {
  runId: string;
  eventId: number;
  seq: number;
}

// Clients check these too, since the server refuses a payload far beyond the limit in its own words.

export function checkDecisionSize(decision: Decision): Result<undefined> {
  // In stored form a tag may double the depth. The schema is given the exact limit.
  if (isTooDeep(decision, MAX_KEPT_DEPTH + 1)) return tooDeep('The answer');
  if (jsonBytes(decision) <= MAX_MESSAGE_BYTES) return { ok: true, value: undefined };
  return failed('PayloadTooLarge', `An answer may be ${formatBytes(MAX_MESSAGE_BYTES)} at most. Send a shorter one.`);
}

function isAttachment(value: unknown): boolean {
  if (!isRecord(value) || (value.type !== 'image' && value.type !== 'file')) return false;
  if (typeof value.url === 'string' && value.url.startsWith(FILE_SCHEME)) return isFileRef(value);
  return typeof value.url === 'string' || (typeof value.data === 'string' && typeof value.mediaType === 'string');
}

/** Undefined if there are none. */
export function checkAttachments(attachments: unknown): Result<readonly Attachment[] | undefined> {
  const list = attachments ?? [];
  if (Array.isArray(list) && list.every(isAttachment)) return { ok: true, value: list.length > 0 ? list : undefined };
  return failed(
    'InvalidInput',
    `Attachments are a list of what upload() returns, and these are ${preview(attachments)}.`,
  );
}

function isMessageId(id: unknown): id is string {
  return typeof id === 'string' && id !== '' && id.length <= MAX_MESSAGE_ID_CHARACTERS;
}

function isTurn(turn: unknown): boolean {
  return isRecord(turn) && isMessageId(turn.id) && (turn.after === undefined || isMessageId(turn.after));
}

export function checkMessage(message: Partial<InboxMessage> | null | undefined): Result<InboxMessage> {
  const { id, text, attachments, turn } = message ?? {};
  if (typeof text !== 'string' || !isMessageId(id)) {
    return failed(
      'InvalidInput',
      `A message is { id, text }: two strings, the id of 1 to ${MAX_MESSAGE_ID_CHARACTERS} characters.`,
    );
  }
  if (turn !== undefined && !isTurn(turn)) {
    return failed(
      'InvalidInput',
      `A message's turn is { id, again, after }, with ids of 1 to ${MAX_MESSAGE_ID_CHARACTERS} characters. It is ${preview(turn)}.`,
    );
  }
  const checked = checkAttachments(attachments);
  if (!checked.ok) return checked;
  const bytes = jsonBytes(text) + (checked.value ? jsonBytes(checked.value) : 0);
  if (bytes <= MAX_MESSAGE_BYTES)
    return { ok: true, value: { id, text, ...(checked.value && { attachments }), ...(turn && { turn }) } };
  return failed(
    'PayloadTooLarge',
    `A message may be ${formatBytes(MAX_MESSAGE_BYTES)} at most. Send a shorter one, or upload a file.`,
  );
}

/** Sets an entry, and forgets the oldest beyond the number that a run remembers. */
export function remember<V>(recent: Map<string, V>, id: string, value: V): void {
  recent.set(id, value);
  for (const oldest of recent.keys()) {
    if (recent.size <= REMEMBERED_IDS) return;
    recent.delete(oldest);
  }
}
