import { AgentError, failureOf, messageOf } from '../../core/failure.js';
import { toJsonText } from '../../core/text.js';
import { wellFormed } from '../../core/well-formed.js';
import { eventsOfTurn } from '../messages.js';
import type { Run } from '../run.js';
import { UIChunks, type Chunk, type UIContentOptions } from './ui-chunks.js';

/** Which part of a run a response holds. What `send` returns fits as it is. */
export interface UIStreamOptions extends UIContentOptions {
  /** The response starts after this cursor. The default is the start of the run. */
  cursor?: string;
  /** The response holds this message's turn. Without it, it goes on to the end of the run. */
  messageId?: string;
  headers?: Record<string, string>;
}

/** Proxies close a response that is silent for long, and an approval may take days. */
const KEEP_ALIVE_MS = 15_000;
const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache',
  'x-vercel-ai-ui-message-stream': 'v1',
  'x-accel-buffering': 'no',
};

async function* chunksOf(run: Run<unknown>, options: UIStreamOptions, signal: AbortSignal): AsyncIterable<Chunk> {
  const { cursor, messageId } = options;
  const chunks = new UIChunks(options, messageId);
  const events = run.events({ after: cursor, signal });
  // The same id on a reconnect lets the page replace the message that it has.
  yield { type: 'start', ...(messageId !== undefined && { messageId: `reply-${messageId}` }) };
  try {
    for await (const event of messageId === undefined ? events : eventsOfTurn(events, messageId))
      yield* chunks.of(event);
  } catch (error) {
    yield chunks.error(
      error instanceof AgentError ? failureOf(error) : { code: 'ServerUnavailable', message: messageOf(error) },
    );
  }
  yield* chunks.close();
  yield { type: 'finish' };
}

/** A run as a response that the AI SDK's `useChat` reads. A browser that leaves ends the watching, not the run. */
export function toUIMessageStreamResponse(run: Run<unknown>, options: UIStreamOptions = {}): Response {
  const leaving = new AbortController();
  const chunks = chunksOf(run, options, leaving.signal)[Symbol.asyncIterator]();
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const keepAlive = setInterval(() => controller.enqueue(encoder.encode(': waiting\n\n')), KEEP_ALIVE_MS);
        const next = await chunks.next().finally(() => clearInterval(keepAlive));
        if (leaving.signal.aborted) return;
        controller.enqueue(encoder.encode(`data: ${next.done ? '[DONE]' : toJsonText(wellFormed(next.value))}\n\n`));
        if (next.done) controller.close();
      },
      cancel: () => leaving.abort(),
    },
    // Nothing is watched for a body that nobody reads.
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: { ...HEADERS, ...options.headers } });
}
