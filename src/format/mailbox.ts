// Outside events. Each topic and key has a mailbox, which is a workflow on the app's task queue. Stored format.
import { optionalMilliseconds, type Duration } from '../core/duration.js';
import { AgentError, unwrap } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import { utf8, type Json } from '../core/json.js';
import { preview, withinSize } from '../core/text.js';
import { encodePayload } from '../core/values.js';
import type { ActivityInput, CallInput } from './calls.js';
import { MAX_EVENT_KEY_BYTES, MAX_EVENT_TTL_MS, MAX_MESSAGE_BYTES } from './limits.js';
import { MAILBOX } from './names.js';

export interface EventAddress {
  topic: string;
  key: string;
}

/** The argument of the `polder.publish` signal. */
export interface Publication {
  id: string;
  value: Json;
  /** How long it waits to be taken. */
  ttlMs?: number;
}

export interface PublishInput extends ActivityInput {
  address: EventAddress;
  event: Publication;
}

/** The argument of the `polder.take` update. To ask twice is the same as to ask once. */
export interface Take {
  /** The taker's scope, which a reset does not change. */
  taker: string;
  /** The turn of the last event that the taker has. One that has gone back names an earlier one, and gets the same events again. */
  after: number;
  /** The taker's workflow id. */
  workflowId: string;
  /** Whether to wake it, if there is no event now. */
  waits: boolean;
  /** Why the event of the turn `after` does not fit. */
  setAside?: string;
  /** The taker no longer wants the event of the turn `after`, and asks for no other. */
  givesBack?: true;
}

export interface Taken {
  event?: Pick<Publication, 'id' | 'value'> & { turn: number; again?: true };
  /** The taker has had an event after that turn, which is no longer kept. */
  forgotten?: true;
}

/** `key` is that of the `waitFor` that asks. */
export interface TakeInput extends CallInput {
  address: EventAddress;
  /** None for a wait that has timed out behind another, and only has that recorded. */
  take?: Take;
}

export interface TakeOutput extends Taken {
  /** The segment that asked. */
  runId: string;
  /** The wait is over, now or since before the run went back. */
  timedOut?: true;
}

export interface HeldEvent extends Pick<Publication, 'id' | 'value'> {
  publishedAt: number;
  expiresAt: number;
  bytes: number;
  taken?: { by: string; turn: number };
  setAside?: string;
}

export interface SavedMailbox {
  events: HeldEvent[];
  /** Hashes of ids, with the time of each. */
  ids: [string, number][];
  waiters: string[];
  /** By taker, the last turn whose event was dropped for room. */
  forgotten: [string, number][];
  turn: number;
}

/** A mailbox's second argument, after it has continued as new. `late` came while the rest was being saved. */
export interface MailboxContinuation {
  state: SavedMailbox | { runId: string; chunks: number };
  late: Publication[];
}

/** A mailbox's memo. */
export interface MailboxMemo {
  topic: string;
  hasUntaken: boolean;
}

/** A page of the `polder.untaken` query, whose argument is how many to skip. Null while the mailbox loads its state. */
export type UntakenPage = (EventAddress & { events: HeldEvent[]; more: boolean }) | null;

export function mailboxId(taskQueue: string, { topic, key }: EventAddress): string {
  return `${MAILBOX}:${hashJson([taskQueue, topic, key])}`;
}

/** How a run names an address, and the argument of the `polder.wake` signal. It has no task queue, since a replay runs on another. */
export function addressHash({ topic, key }: EventAddress): string {
  return hashJson({ topic, key });
}

function checkText(text: unknown, what: string): void {
  if (typeof text === 'string' && text !== '' && utf8(text).length <= MAX_EVENT_KEY_BYTES) return;
  throw new AgentError(
    'InvalidInput',
    `${what} must be a text of 1 to ${MAX_EVENT_KEY_BYTES} bytes, and is ${preview(text)}.`,
  );
}

export function checkAddress({ topic, key }: EventAddress): void {
  checkText(topic, "A topic's name");
  checkText(key, `The key for the topic ${preview(topic)}`);
}

export function publication(topic: string, id: string, value: unknown, ttl?: Duration): Publication {
  const what = `The event for the topic ${preview(topic)}`;
  checkText(id, "An event's id");
  const stored = withinSize(
    encodePayload(value, what),
    MAX_MESSAGE_BYTES,
    what,
    'Upload a file, and send its reference.',
  );
  const ttlMs = optionalMilliseconds(ttl, "The event's ttl");
  if ((ttlMs ?? 0) > MAX_EVENT_TTL_MS)
    throw new AgentError('InvalidInput', "The event's ttl may be ten years at most.");
  return { id, value: unwrap(stored), ttlMs };
}
