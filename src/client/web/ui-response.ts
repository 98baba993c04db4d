import { AgentError, failureOf, messageOf, type Failure } from '../../core/failure.js';
import { eventsOfTurn } from '../messages.js';
import type { Run } from '../run.js';
import { eventData, eventStream } from './event-stream.js';
import { UIChunks, type ChunkSettings, type UIContentOptions } from './ui-chunks.js';
import type { Chunk } from './ui-drafts.js';

/** Which part of a run a response holds. What `send` returns fits as it is. */
export interface UIStreamOptions extends UIContentOptions {
  /** The response starts after this cursor. The default is the start of the run. */
  cursor?: string;
  /** The response holds this message's turn. Without it, it goes on to the end of the run. */
  messageId?: string;
  headers?: Record<string, string>;
}

type Watched = Pick<Run<unknown>, 'events' | 'pending'>;

const REPLY_PREFIX = 'reply-';

/** The id of the message that a reply in the page answers. */
export function messageIdOfReply(replyId: string): string | undefined {
  return replyId.startsWith(REPLY_PREFIX) ? replyId.slice(REPLY_PREFIX.length) : undefined;
}

export function asFailure(error: unknown): Failure {
  return error instanceof AgentError ? failureOf(error) : { code: 'ServerUnavailable', message: messageOf(error) };
}

/** Whether the run waits for exactly the approvals that the events have told of. Those of a replay may be long answered. */
async function waitsForUser(run: Watched, { tools }: UIChunks, { chat }: ChunkSettings): Promise<boolean> {
  const open = (await run.pending()).filter((request) => chat?.isUsers(request));
  return open.length === tools.awaited.size && open.every(({ id }) => tools.awaited.has(id));
}

export async function* chunksOf(
  run: Watched,
  settings: ChunkSettings & { cursor?: string },
  signal: AbortSignal,
): AsyncIterable<Chunk> {
  const { cursor, messageId, showReasoning } = settings;
  const chunks = new UIChunks(settings);
  const events = run.events({ after: cursor, reasoning: showReasoning, signal });
  // The same id on a reconnect lets the page replace the message that it has.
  yield { type: 'start', ...(messageId !== undefined && { messageId: REPLY_PREFIX + messageId }) };
  try {
    for await (const event of messageId === undefined ? events : eventsOfTurn(events, messageId)) {
      yield* chunks.of(event);
      const mayWait = ['request', 'answered', 'tool'].includes(event.type) && !chunks.tools.isRunning;
      if (!mayWait || chunks.tools.awaited.size === 0 || !(await waitsForUser(run, chunks, settings))) continue;
      yield* chunks.pause();
      break;
    }
  } catch (error) {
    yield* chunks.fail(asFailure(error));
  }
  yield* chunks.finish();
}

/** A run as a response that the AI SDK's `useChat` reads. A browser that leaves ends the watching, not the run. */
export function toUIMessageStreamResponse(run: Run<unknown>, options: UIStreamOptions = {}): Response {
  return streamResponse((signal) => chunksOf(run, options, signal), options.headers);
}

/** The signal is aborted when the browser leaves. */
export function streamResponse(
  produce: (signal: AbortSignal) => AsyncIterable<Chunk>,
  headers: Record<string, string> | undefined,
): Response {
  async function* events(signal: AbortSignal): AsyncIterable<string> {
    for await (const chunk of produce(signal)) yield eventData(chunk);
    yield 'data: [DONE]\n\n';
  }
  return eventStream(events, { 'x-vercel-ai-ui-message-stream': 'v1', ...headers });
}
