// A run's events, through continue-as-new, resets and sub-agents.
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { idPrefixOfChild } from '../../format/ids.js';
import type { RunLink } from '../run-link.js';
import { decodeCursor, encodeCursor, type Position } from './cursor.js';
import { endHappening } from './happenings.js';
import { HistorySource } from './history-source.js';
import { routeFrom, routeFromStart, type Route } from './route.js';
import type { EventOptions, Happening, RunEvent } from './run-event.js';
import { SegmentFollower, type Closing, type Outlet } from './segment-follower.js';

type Sink = Omit<Outlet, 'followChild'>;
type EventSink = Omit<Sink, 'deliver'> & { deliver(event: RunEvent): void };

/** For each of a stream's two buffers. */
const ROOM = 250;

/** A sub-agent's event as its parent's watchers see it. */
function seenFromParent(happening: Happening, parentNode: string, idPrefix: string): Happening {
  const node = happening.node === undefined ? parentNode : `${parentNode}/${happening.node}`;
  const seen = { ...happening, node };
  if (seen.type === 'request') return { ...seen, request: { ...seen.request, id: idPrefix + seen.request.id, node } };
  if (seen.type === 'answered') return { ...seen, requestId: idPrefix + seen.requestId };
  if (seen.type === 'node') return { ...seen, visit: idPrefix + seen.visit };
  return 'call' in seen && seen.call !== undefined ? { ...seen, call: idPrefix + seen.call } : seen;
}

/** They concern the sub-agent's own inbox, which the parent's clients do not write to. */
const PRIVATE_TO_CHILD: ReadonlySet<Happening['type']> = new Set(['listening', 'message', 'unread'] as const);

function outletFor(link: RunLink, sink: Sink): Outlet {
  return {
    ...sink,
    async followChild({ workflowId, node, forUser }, position, signal) {
      const source = new HistorySource(link.to(workflowId), signal);
      const idPrefix = idPrefixOfChild(link.id, workflowId);
      const deliver = (happening: Happening): void => {
        if (signal.aborted || PRIVATE_TO_CHILD.has(happening.type)) return;
        const seen = seenFromParent(happening, node, idPrefix);
        sink.deliver(forUser || !('call' in seen) ? seen : { ...seen, audience: 'server' });
      };
      try {
        // A sub-agent that ended long before its parent may be past the server's retention.
        if (await source.start(position.run))
          await followWorkflow(source, position, await routeFrom(source, position), { ...sink, deliver });
      } catch (error) {
        if (!signal.aborted) sink.fail(error);
      }
    },
  };
}

function moveTo(position: Position, run: string, event: number): void {
  Object.assign(position, { run, event, part: undefined });
  for (const initiated of Object.keys(position.children ?? {}).map(Number))
    if (initiated >= event) delete position.children?.[initiated];
}

function takeFork(position: Position, run: string, { event, sharesStart }: NonNullable<Route['fork']>): void {
  if (!sharesStart) position.children = undefined;
  if (sharesStart && position.event < event) position.run = run;
  else moveTo(position, run, event);
}

/** Gives the last closing, unless the workflow is still open and is not to be followed. */
async function followWorkflow(
  source: HistorySource,
  position: Position,
  first: Route,
  sink: Sink,
): Promise<Closing | undefined> {
  const outlet = outletFor(source.link, sink);
  for (let route = first; ;) {
    let closing: Closing | undefined;
    for (const [index, run] of route.runIds.entries()) {
      if (index === 0 && route.fork) takeFork(position, run, route.fork);
      else if (run !== position.run) moveTo(position, run, 1);
      const isMigrated = route.migrated?.includes(run) === true;
      // What its sub-agents have done so far is all that they will do.
      const reader = isMigrated ? outletFor(source.link, { ...sink, follow: false }) : outlet;
      closing = await new SegmentFollower(source, position, reader).read();
      if (!closing) return undefined;
      if (closing.ending.nextRunId) position.text = undefined;
      if (isMigrated) position.earlier = undefined;
    }
    const next = closing?.ending.nextRunId;
    if (next) moveTo(position, next, 1);
    route = await routeFrom(source, position);
    if (!next && !route.fork && !route.migrated?.length) return closing;
  }
}

async function produce(source: HistorySource, after: string | undefined, sink: EventSink): Promise<void> {
  const from = after === undefined ? undefined : decodeCursor(after);
  const route = from ? await routeFrom(source, from) : await routeFromStart(source);
  const position = from ?? { run: route.runIds[0] ?? '', event: 1 };
  if (position.event === 1) position.earlier = true;
  const deliver = (happening: Happening): void => sink.deliver({ ...happening, cursor: encodeCursor(position) });
  const closing = await followWorkflow(source, position, route, { ...sink, deliver });
  if (!closing || position.event > closing.eventId) return;

  moveTo(position, position.run, closing.eventId + 1);
  deliver(endHappening(closing.ending));
}

function watcher(
  link: RunLink,
  { after, follow = true, reasoning = false, signal }: EventOptions,
): AsyncIterator<RunEvent> {
  // Each sub-agent that is followed may wait for room.
  const queue = new PassThrough({ objectMode: true, highWaterMark: ROOM }).setMaxListeners(0);
  const stopping = new AbortController();
  let failure: { error: unknown } | undefined;
  let left = false;

  /** The loop still gets what is queued, and only then the failure. */
  function stop(reason?: { error: unknown }): void {
    if (stopping.signal.aborted) return;
    failure = reason;
    stopping.abort();
    queue.end();
  }

  function leave(): void {
    left = true;
    stop();
  }

  async function* read(): AsyncGenerator<RunEvent, undefined> {
    for await (const event of queue) if (!left) yield event as RunEvent;
    if (failure && !left) throw failure.error;
  }

  const sink: EventSink = {
    follow,
    reasoning,
    deliver(event) {
      if (!stopping.signal.aborted) queue.write(event);
    },
    async room() {
      if (queue.writableNeedDrain) await once(queue, 'drain', { signal: stopping.signal });
    },
    fail: (error) => stop({ error }),
  };
  if (signal?.aborted) leave();
  else signal?.addEventListener('abort', leave, { signal: stopping.signal });
  produce(new HistorySource(link, stopping.signal), after, sink).then(() => stop(), sink.fail);

  const events = read();
  return {
    next: () => events.next(),
    // A generator's own `return` would wait behind a pending `next`, for days if the run waits for a person.
    return() {
      leave();
      return events.return(undefined);
    },
  };
}

/** Nothing is fetched until a loop begins, and each loop is a watcher of its own. */
export function watch(link: RunLink, options: EventOptions): AsyncIterable<RunEvent> {
  return { [Symbol.asyncIterator]: () => watcher(link, options) };
}
