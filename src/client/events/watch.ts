// A run's events, through continue-as-new, resets and sub-agents.
import { idPrefixOfChild } from '../../format/ids.js';
import type { RunLink } from '../run-link.js';
import { decodeCursor, encodeCursor, type Position } from './cursor.js';
import { EventQueue } from './event-queue.js';
import { endHappening } from './happenings.js';
import { HistorySource } from './history-source.js';
import { routeFrom, routeFromStart, type Route } from './route.js';
import type { EventOptions, Happening, RunEvent } from './run-event.js';
import { SegmentFollower, type Closing, type Outlet } from './segment-follower.js';

type Sink = Omit<Outlet, 'followChild'>;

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
    async followChild({ workflowId, node }, position, signal) {
      const source = new HistorySource(link.to(workflowId), signal);
      const idPrefix = idPrefixOfChild(link.id, workflowId);
      const deliver = (happening: Happening): void => {
        if (!signal.aborted && !PRIVATE_TO_CHILD.has(happening.type))
          sink.deliver(seenFromParent(happening, node, idPrefix));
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
      closing = await new SegmentFollower(source, position, outlet).read();
      if (!closing) return undefined;
      if (closing.ending.nextRunId) position.text = undefined;
    }
    const next = closing?.ending.nextRunId;
    if (next) moveTo(position, next, 1);
    route = await routeFrom(source, position);
    if (!next && !route.fork) return closing;
  }
}

async function produce(
  link: RunLink,
  { after, follow = true }: EventOptions,
  queue: EventQueue<RunEvent>,
): Promise<void> {
  const source = new HistorySource(link, queue.signal);
  const from = after === undefined ? undefined : decodeCursor(after);
  const route = from ? await routeFrom(source, from) : await routeFromStart(source);
  const position = from ?? { run: route.runIds[0] ?? '', event: 1 };
  const sink: Sink = {
    follow,
    deliver: (happening) => queue.push({ ...happening, cursor: encodeCursor(position) }),
    room: () => queue.room(),
    fail: (error) => queue.end({ error }),
  };
  const closing = await followWorkflow(source, position, route, sink);
  if (!closing || position.event > closing.eventId) return;

  moveTo(position, position.run, closing.eventId + 1);
  sink.deliver(endHappening(closing.ending));
}

/** Nothing is fetched until a loop begins, and each loop is a watcher of its own. */
export function watch(link: RunLink, options: EventOptions): AsyncIterable<RunEvent> {
  return {
    [Symbol.asyncIterator]() {
      const queue = new EventQueue<RunEvent>();
      const leave = (): void => void queue.return();
      if (options.signal?.aborted) leave();
      else options.signal?.addEventListener('abort', leave, { signal: queue.signal });
      produce(link, options, queue).then(
        () => queue.end(),
        (error: unknown) => queue.end({ error }),
      );
      return queue;
    },
  };
}
