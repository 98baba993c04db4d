// A run's events. They are read with `fetch`, because `EventSource` cannot send the token.
import { createParser } from 'eventsource-parser';
import type { RunEvent } from '../../client/events/run-event.js';
import { RETRY_MS } from './queries.js';
import { send } from './requests.js';

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

interface Follower {
  /** Gets all the events that came together. */
  onEvents: (events: RunEvent[]) => void;
  /** The stream has closed early, and is about to be opened again. */
  onBreak: () => void;
  signal: AbortSignal;
}

async function* batchesOf(id: string, after: string | undefined, signal: AbortSignal): AsyncGenerator<RunEvent[]> {
  const { body } = await send('GET /api/runs/:id/events', { of: id, query: { after } }, { signal });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  const batch: RunEvent[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => event !== 'error' && batch.push(JSON.parse(data) as RunEvent),
  });
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    parser.feed(chunk.value);
    if (batch.length > 0) yield batch.splice(0);
  }
}

/** Until the run ends or the signal aborts. A stream that breaks goes on from its last event, so none is lost or doubled. */
export async function followRun(id: string, from: string | undefined, follower: Follower): Promise<void> {
  const { onEvents, onBreak, signal } = follower;
  let after = from;
  while (!signal.aborted) {
    try {
      for await (const events of batchesOf(id, after, signal)) {
        if (signal.aborted) return;
        onEvents(events);
        after = events.at(-1)?.cursor;
        if (events.at(-1)?.type === 'end') return;
      }
    } catch {
      // `onBreak` reads the run again, and that shows the cause if it lasts.
    }
    if (signal.aborted) return;
    onBreak();
    await pause(RETRY_MS);
  }
}

/** The text so far of each model call that has not ended. */
export type Drafts = ReadonlyMap<string, string>;

export function withEvents(drafts: Drafts, events: readonly RunEvent[]): Drafts {
  const next = new Map(drafts);
  for (const event of events) {
    if (event.type === 'textDelta') next.set(event.call, (next.get(event.call) ?? '') + event.text);
    else if (event.type === 'restart' && event.call !== undefined) next.delete(event.call);
    else if (event.type === 'restart' || event.type === 'resumed') next.clear();
  }
  return next;
}
