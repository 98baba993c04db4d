import { randomUUID } from 'node:crypto';
import type { Payload } from '@temporalio/common';
import { unwrap } from '../core/failure.js';
import { UPDATE } from '../format/names.js';
import { checkMessage, type InboxMessage, type MessageReceipt } from '../format/people.js';
import { memoOf, type StartOptions } from '../format/workflow.js';
import { decodePayload, fetchEvents, payloadContext } from '../record/histories.js';
import { encodeCursor } from './events/cursor.js';
import { isOpen, type RunLink } from './run-link.js';

/** A message that a run has taken into its inbox. */
export interface SentMessage {
  /** The reply follows it in `events`. */
  cursor: string;
  /** The `messageId` of the reply. */
  messageId: string;
}

export function inboxMessage(text: string, id: string = randomUUID()): InboxMessage {
  return unwrap(checkMessage({ id, text }));
}

export function sent({ id }: InboxMessage, { runId, eventId, seq }: MessageReceipt): SentMessage {
  return { cursor: encodeCursor({ run: runId, event: eventId + 1, ahead: [0, seq] }), messageId: id };
}

/** The receipt of a message that the run read before it closed. Sending that again must start no new run. */
export async function receiptInClosedRun(link: RunLink, messageId: string): Promise<MessageReceipt | undefined> {
  const run = await link.find();
  if (!run || isOpen(run)) return undefined;
  const { journal = [] } = memoOf(run);
  if (journal.some((entry) => entry.type === 'unread' && entry.messageIds.includes(messageId))) return undefined;

  const { loadedDataConverter, namespace } = link.client.options;
  const decode = <T>(payload?: Payload): Promise<T | undefined> =>
    decodePayload<T>(loadedDataConverter, payload, payloadContext({ namespace, workflowId: link.id }));
  const events = (await fetchEvents(link.client, run)) ?? [];
  const started = events[0]?.workflowExecutionStartedEventAttributes;
  const options = await decode<StartOptions | null>(started?.input?.payloads?.[1]);
  const carried = new Map(options?.continued?.inbox.receipts).get(messageId);
  if (carried) return carried;
  for (const event of events) {
    const request = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    if (request?.input?.name !== UPDATE.send) continue;
    const message = await decode<InboxMessage>(request.input.args?.payloads?.[0]);
    if (message?.id !== messageId) continue;
    const completed = events
      .map((later) => later.workflowExecutionUpdateCompletedEventAttributes)
      .find((attributes) => attributes?.meta?.updateId === request.meta?.updateId);
    return decode<MessageReceipt>(completed?.outcome?.success?.payloads?.[0]);
  }
  return undefined;
}
