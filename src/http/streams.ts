// A run's events as a response, within the limits of streams.
import type { EventOptions, RunEvent } from '../client/events/run-event.js';
import { eventData, eventStream } from '../client/web/event-stream.js';
import { AgentError } from '../core/failure.js';
import { MAX_STREAMS_PER_USER, STREAM_MS } from './limits.js';
import { errorBody, PRIVATE_HEADERS } from './responses.js';
import type { User } from './user.js';

export class OpenStreams {
  private readonly counts = new Map<string, number>();

  /** The stream holds one of the user's places until the controller aborts, which it does in time by itself. */
  private take({ tenant, name }: User): AbortController {
    const key = tenant + name;
    const count = this.counts.get(key) ?? 0;
    if (count >= MAX_STREAMS_PER_USER)
      throw new AgentError('TooManyStreams', `A user may have ${MAX_STREAMS_PER_USER} streams open. Close one first.`);
    this.counts.set(key, count + 1);
    const place = new AbortController();
    const timer = setTimeout(() => place.abort(), STREAM_MS).unref();
    place.signal.addEventListener('abort', () => {
      clearTimeout(timer);
      const left = (this.counts.get(key) ?? 1) - 1;
      if (left > 0) this.counts.set(key, left);
      else this.counts.delete(key);
    });
    return place;
  }

  respond(user: User, request: Request, watch: (signal: EventOptions['signal']) => AsyncIterable<RunEvent>): Response {
    const place = this.take(user);
    async function* events(): AsyncIterable<string> {
      try {
        // Some servers send no headers until the body begins.
        yield ': open\n\n';
        for await (const event of watch(place.signal)) yield `id: ${event.cursor}\n${eventData(event)}`;
      } catch (error) {
        yield `event: error\n${eventData(errorBody(error))}`;
      } finally {
        place.abort();
      }
    }
    return eventStream((leaving) => {
      for (const signal of [leaving, request.signal])
        signal.addEventListener('abort', () => place.abort(), { signal: place.signal });
      if (request.signal.aborted || request.method === 'HEAD') place.abort();
      return events();
    }, PRIVATE_HEADERS);
  }
}
