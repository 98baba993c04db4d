import type { Failure, Result } from '../../core/failure.js';
import type { TraceRecord } from '../../format/journal.js';
import type { HumanRequest, RequestEnding } from '../../format/people.js';
import type { AssistantMessage, ModelId } from '../../prompt/messages.js';

/** A run event before it has its cursor. `call` is the same on all events of one model or tool call. */
export type Happening = {
  node?: string;
  /** On the events of a call that is not for the user. `graph`: its text is for a later node. */
  audience?: 'graph' | 'server';
} & (
  | { type: 'node'; visit: string }
  /** `attempt()` turned this failure into a value. */
  | { type: 'caught'; error: Failure }
  | { type: 'model'; phase: 'started'; call: string; model: ModelId }
  | { type: 'model'; phase: 'ended'; call: string; model: ModelId; result: Result<AssistantMessage> }
  /** `reasoning`, if it was asked for, is all of the call's so far. */
  | { type: 'textDelta'; call: string; text: string; reasoning?: string }
  /** The call's text so far is void. Without `call`, that of every unfinished call is. */
  | { type: 'restart'; call?: string }
  | { type: 'tool'; phase: 'started'; call: string; tool: string; args: unknown }
  | { type: 'tool'; phase: 'ended'; call: string; tool: string; result: Result<unknown> }
  | { type: 'subAgent'; workflowId: string }
  | { type: 'request'; request: HumanRequest }
  | ({ type: 'answered' } & RequestEnding)
  /** The run asks for its next message, so the turn before is over. */
  | { type: 'listening' }
  /** The run has taken this message from its inbox. */
  | { type: 'message'; messageId: string; text: string }
  | { type: 'reply'; text: string; messageId?: string }
  /** The run ends with these messages in its inbox. */
  | { type: 'unread'; messageIds: string[] }
  | { type: 'custom'; name: string; data: unknown }
  | { type: 'trace'; record: TraceRecord }
  /** The run was reset to this point. What a watcher saw beyond it may happen again, or not at all. */
  | { type: 'resumed' }
  | { type: 'end'; status: 'completed'; output: unknown }
  | { type: 'end'; status: 'failed'; error: Failure }
);

/** Something that a run did. `node` is a node's path, and `events({ after: cursor })` goes on from here. */
export type RunEvent = { cursor: string } & Happening;

/** Which events to get. */
export interface EventOptions {
  /** The cursor of an event, or of `send`. The default is the start of the run. */
  after?: string;
  /** With `false`, stop at what has happened so far. */
  follow?: boolean;
  /** Also gives `textDelta` events with no text, which hold a model's reasoning. */
  reasoning?: boolean;
  /** Ends the loop. */
  signal?: AbortSignal;
}
