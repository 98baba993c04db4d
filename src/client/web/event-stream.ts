// A response of server-sent events.
import { toJsonText } from '../../core/text.js';
import { wellFormed } from '../../core/well-formed.js';

/** Proxies close a response that is silent for long, and an approval may take days. */
const KEEP_ALIVE_MS = 15_000;
const HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no' };

/** The line that ends an event, with a value as JSON. */
export function eventData(value: unknown): string {
  return `data: ${toJsonText(wellFormed(value))}\n\n`;
}

/** `produce` gives each event's text. Its signal is aborted when the reader leaves. */
export function eventStream(
  produce: (signal: AbortSignal) => AsyncIterable<string>,
  headers: Record<string, string> = {},
): Response {
  const leaving = new AbortController();
  const events = produce(leaving.signal)[Symbol.asyncIterator]();
  const encoder = new TextEncoder();
  let keepAlive: NodeJS.Timeout | undefined;
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        keepAlive = setInterval(() => controller.enqueue(encoder.encode(': waiting\n\n')), KEEP_ALIVE_MS);
        const next = await events.next().finally(() => clearInterval(keepAlive));
        if (leaving.signal.aborted) return;
        if (next.done) controller.close();
        else controller.enqueue(encoder.encode(next.value));
      },
      cancel() {
        clearInterval(keepAlive);
        leaving.abort();
      },
    },
    // Nothing is watched for a body that nobody reads.
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: { ...HEADERS, ...headers } });
}
