// Messages to a run, and the turn that each begins.
import { randomUUID } from 'node:crypto';
import { unwrap } from '../core/failure.js';
import { checkMessage, type InboxMessage, type MessageReceipt, type MessageTurn } from '../format/people.js';
import { readSegment, serverStore } from '../record/segment.js';
import { encodeCursor } from './events/cursor.js';
import type { RunEvent } from './events/run-event.js';
import { isOpen, type RunLink } from './run-link.js';
import type { Attachment } from '../prompt/messages.js';

/** A message that a run has taken into its inbox. */
export interface SentMessage {
  /** The reply follows it in `events`. */
  cursor: string;
  /** The `messageId` of the reply. */
  messageId: string;
}

export function inboxMessage(
  text: string,
  id: string = randomUUID(),
  attachments?: readonly Attachment[],
  turn?: MessageTurn,
): InboxMessage {
  return unwrap(checkMessage({ id, text, attachments, turn }));
}

export function sent({ id }: Pick<InboxMessage, 'id'>, { runId, eventId, seq }: MessageReceipt): SentMessage {
  return { cursor: encodeCursor({ run: runId, event: eventId + 1, ahead: [0, seq] }), messageId: id };
}

/** The receipt of a message that the run read before it closed. Sending that again must start no new run. */
export async function receiptInClosedRun(link: RunLink, messageId: string): Promise<MessageReceipt | undefined> {
  const run = await link.find();
  if (!run || isOpen(run)) return undefined;
  const segment = await readSegment(serverStore(link.client), run);
  const isUnread = segment?.journal.some(
    ({ entry }) => entry.type === 'unread' && entry.messageIds.includes(messageId),
  );
  return isUnread ? undefined : segment?.receipts.get(messageId);
}

/** The messages that a run remembers, oldest first. An id that no run has gives none. */
export async function messagesOf(link: RunLink): Promise<SentMessage[]> {
  const run = await link.find();
  const segment = run && (await readSegment(serverStore(link.client), run));
  return [...(segment?.receipts ?? [])].map(([id, receipt]) => sent({ id }, receipt));
}

/** From the moment that the run takes the message, up to and with its listening for the next, or its end. */
export async function* eventsOfTurn(events: AsyncIterable<RunEvent>, messageId: string): AsyncIterable<RunEvent> {
  let taken = false;
  for await (const event of events) {
    taken ||= event.type === 'message' && event.messageId === messageId;
    if (taken || event.type === 'unread' || event.type === 'end') yield event;
    if (taken && event.type === 'listening') return;
  }
}
