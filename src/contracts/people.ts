// What passes between a run and the people it waits for. Stored format.
import type { ToolCall } from '../prompt/messages.js';
import type { Json, JsonSchema } from './json.js';

/** Something that a run waits for a person to answer. `deadline` is in milliseconds since 1970. */
export type HumanRequest = { id: string; node: string; deadline?: number } & (
  { kind: 'question'; question: string; schema?: JsonSchema } | { kind: 'approval'; call: ToolCall }
);

/** What a person decides. `deny` is told to the model or the node, and `abort` fails the run. */
export type Decision = { by?: string; reason?: string } & (
  { action: 'answer'; value: Json } | { action: 'approve'; args?: Json } | { action: 'deny' } | { action: 'abort' }
);

/** The argument of the `polder.answer` update. */
export type Answer = Decision & { requestId: string };

/** `buffered`: a run that was reset holds the answer until it reaches that request again. */
export interface AnswerReceipt {
  status: 'accepted' | 'buffered';
}

/** The argument of the `polder.send` update. */
export interface InboxMessage {
  id: string;
  text: string;
}

/** Where in the run a message arrived: its reply is a later journal entry. */
export interface MessageReceipt {
  runId: string;
  eventId: number;
  seq: number;
}
