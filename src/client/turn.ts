// One message's turn, for those who show a conversation to a person.
import type { RunEvent } from './events/run-event.js';

/** Whether a node's model text is meant for the user. That of the library's compression nodes is not. */
export function speaksToUser(node: string): boolean {
  return !/(^|\/)(compress|nodeLLMCompressHistory)$/.test(node);
}

/** From the moment that the run takes the message until it listens for the next, or ends. */
export async function* eventsOfTurn(events: AsyncIterable<RunEvent>, messageId: string): AsyncIterable<RunEvent> {
  let taken = false;
  for await (const event of events) {
    taken ||= event.type === 'message' && event.messageId === messageId;
    if (taken && event.type === 'listening') return;
    if (taken || event.type === 'unread' || event.type === 'end') yield event;
  }
}
