// Where `resume` takes a run back to. Temporal keeps what came before a workflow task, and does that task again.
import { AgentError, type ErrorCode } from '../../core/failure.js';
import { preview, suggestion } from '../../core/text.js';
import type { ToolOutput } from '../../format/calls.js';
import { isWithin, laneOf, lastName, parseVisitId, pathOfVisit, visitOfCall } from '../../format/ids.js';
import type { TakeOutput } from '../../format/mailbox.js';
import { ACTIVITY } from '../../format/names.js';
import { kindOf, succeeded } from '../../record/calls.js';
import type { CallRecord, ChildRecord, Issued, Moment } from '../../record/facts.js';
import { lastTaskOfWork, limitReached } from '../../record/last-work.js';
import type { Segment } from '../../record/segment.js';
import type { StoredRun } from '../../record/stored-run.js';

export interface ResetPoint {
  readonly segment: Segment;
  /** The event that completed the workflow task. */
  readonly task: number;
}

const MAX_LISTED_NODES = 60;

const REFUSAL_CODES: readonly ErrorCode[] = ['Aborted', 'ToolDenied', 'TimedOut'];

export interface PlacedCall {
  readonly segment: Segment;
  readonly call: CallRecord;
}

/** A call to a model, a tool or a person that is no part of a clean-up. */
function isWork(call: CallRecord): boolean {
  return kindOf(call) !== undefined && !call.input.cleanUp;
}

export function callsOf({ segments }: StoredRun): PlacedCall[] {
  return segments.flatMap((segment) => segment.calls.filter(isWork).map((call) => ({ segment, call })));
}

function hasFailed({ end, cancelled }: CallRecord): boolean {
  const output = end?.output as ToolOutput | undefined;
  if (!end || end.how === 'cancelled' || cancelled || output?.outcome === 'outdated') return false;
  return !output || output.ok === false;
}

export function sharesLane(one: string, other: string): boolean {
  return laneOf(one).startsWith(laneOf(other)) || laneOf(other).startsWith(laneOf(one));
}

/** The start of the wait for an event that did not come, if the run did nothing after it. */
function fruitlessWait(segment: Segment): PlacedCall[] {
  const last = segment.calls.findLast(
    (call) => isWork(call) || call.type === ACTIVITY.take || call.type === ACTIVITY.publish,
  );
  if (last?.type !== ACTIVITY.take || (last.end?.output as TakeOutput | undefined)?.event) return [];
  if (segment.children.some(({ eventId }) => eventId > last.eventId)) return [];
  return [{ segment, call: segment.calls.find(({ input }) => input.key === last.input.key) ?? last }];
}

/**
 * The calls that a failure is put down to: those that failed in the node that failed, those after
 * which their branch got no further, a request whose refusal ended the run, and a wait in vain.
 */
export function culpritsOf(run: StoredRun): PlacedCall[] {
  const { status, failure } = run.last.end ?? {};
  if (status !== 'failed' || !failure) return [];
  const calls = callsOf(run);
  const entered = run.last.journal.findLast(
    ({ entry }) => entry.type === 'node' && pathOfVisit(entry.visit) === failure.node,
  );
  const failedVisit = entered?.entry.type === 'node' ? entered.entry.visit : undefined;
  const wentOn = ({ segment, call }: PlacedCall, index: number): boolean =>
    calls.slice(index + 1).some((later) => {
      const isAfter = later.segment !== segment || later.call.eventId > (call.end?.eventId ?? Infinity);
      return isAfter && sharesLane(call.id, later.call.id) && succeeded(later.segment, later.call);
    });
  const culprits = calls.filter((placed, index) => {
    const { segment, call } = placed;
    if (hasFailed(call)) return visitOfCall(call.id) === failedVisit || !wentOn(placed, index);
    if (call.type !== ACTIVITY.request || !REFUSAL_CODES.includes(failure.code)) return false;
    const id = call.id.slice(0, -1);
    const refused = segment.journal.some(
      ({ entry }) =>
        entry.type === 'answered' &&
        entry.requestId.startsWith(`${id}@`) &&
        ['aborted', 'denied', 'timedOut'].includes(entry.outcome),
    );
    return refused && (call.input.node === failure.node || !wentOn(placed, index));
  });
  return [
    ...culprits,
    ...fruitlessWait(run.last),
    ...failedSubAgents(run).flatMap(({ child }) => (child ? culpritsOf(child) : [])),
  ];
}

/** The sub-agents whose failure is the run's, or after which the run made no other call. */
function failedSubAgents({ segments, last, subAgents }: StoredRun): (ResetPoint & { child?: StoredRun })[] {
  const node = last.end?.failure?.node ?? '';
  return segments.flatMap((segment, index) =>
    segment.children.flatMap(({ workflowId, task, end }) => {
      const child = subAgents.get(workflowId);
      if (!end || end.completed || child?.last.end?.status === 'cancelled') return [];
      const isSource = segment === last && node.endsWith(`/${child?.last.end?.failure?.node}`);
      const wentOn =
        [...segment.calls.filter(isWork), ...segment.children].some(({ eventId }) => eventId > end.eventId) ||
        segments.slice(index + 1).some(({ calls, children }) => calls.some(isWork) || children.length > 0);
      return isSource || !wentOn ? [{ segment, task, child }] : [];
    }),
  );
}

/** The point before a call, or before the sub-agent that made it. */
export function pointBefore(run: StoredRun, { segment, call }: PlacedCall): ResetPoint | undefined {
  if (run.segments.includes(segment)) return { segment, task: call.task };
  for (const own of run.segments) {
    for (const { workflowId, task } of own.children) {
      const child = run.subAgents.get(workflowId);
      if (child && pointBefore(child, { segment, call })) return { segment: own, task };
    }
  }
  return undefined;
}

/** Before the failure began, and before each call that is to be made again. */
export function pointsOfFailure(run: StoredRun): ResetPoint[] {
  const { last: segment } = run;
  const limit = limitReached(segment);
  return [
    { segment, task: lastTaskOfWork(segment) },
    ...(limit ? [{ segment, task: limit.task }] : []),
    ...(segment.end?.status === 'failed' ? failedSubAgents(run) : []),
  ];
}

/** `name`, the end of a path, or either with `#visit`. */
function matches(visitId: string, wanted: string): boolean {
  const path = pathOfVisit(visitId);
  const numbered = `${path}#${parseVisitId(visitId).at(-1)?.visit}`;
  return [path, numbered, visitId].some((text) => `/${text}`.endsWith(`/${wanted}`));
}

/** What a migration has re-enacted can only be gone back to from here. */
function firstTask({ tasks }: Segment): number {
  return Math.min(...tasks.slice(0, 1).map(({ eventId }) => eventId));
}

/** In order, with the task that recorded each. Those of sub-agents are not among them. */
export function enteredVisits({ segments }: StoredRun): (ResetPoint & { id: string; again?: number })[] {
  return segments.flatMap((segment) =>
    segment.journal.flatMap(({ entry, task }) =>
      entry.type === 'node'
        ? [{ segment, task: entry.again ? firstTask(segment) : task, id: entry.visit, again: entry.again }]
        : [],
    ),
  );
}

/** A journal entry rides on the next command, which may be tasks later. This is the first task that can have made it. */
function firstTaskFor(segment: Segment, visit: string, recorded: Issued): number {
  const { calls, memos, children, journal, tasks } = segment;
  const isEarlier = ({ eventId }: Moment): boolean => eventId < recorded.eventId;
  const call = calls.findLast(isEarlier);
  const carrier = Math.max(call?.eventId ?? 0, memos.findLast(isEarlier)?.eventId ?? 0);
  // A branch may have been entered in the task of another's call, and then waited for room.
  const isBeside = call?.eventId === carrier && !sharesLane(call.id, visit);
  const isOwnChild = ({ workflowId }: ChildRecord): boolean =>
    journal.some(
      ({ entry }) => entry.type === 'child' && entry.workflowId === workflowId && sharesLane(entry.visit, visit),
    );
  const ends = [...calls.filter(({ id }) => sharesLane(id, visit)), ...children.filter(isOwnChild)]
    .flatMap(({ end }) => end ?? [])
    .filter(isEarlier);
  const after = Math.max(isBeside ? call.task - 1 : carrier, ...ends.map(({ eventId }) => eventId));
  return Math.min(recorded.task, tasks.find(({ eventId }) => eventId > after)?.eventId ?? Infinity);
}

/** Before the run enters a visit, or the sub-agent that it lies in. Undefined if no history that is left has its start. */
export function pointOfEntry({ segments }: StoredRun, wanted: string): ResetPoint | undefined {
  const entries = segments.flatMap((segment) => segment.journal.map((recorded) => ({ segment, ...recorded })));
  const ran = entries.find(({ entry }) => entry.type === 'child' && isWithin(wanted, visitOfCall(entry.visit)))?.entry;
  const visit = ran?.type === 'child' ? visitOfCall(ran.visit) : wanted;
  // Of a long row of nodes with no call between them, the journal lists only the first.
  const unlisted = (): (typeof entries)[number] | undefined => {
    const signs = [
      ...segments.flatMap(({ calls }) => calls).filter(({ id }) => isWithin(visitOfCall(id), visit)),
      ...entries.filter(({ entry }) => 'visit' in entry && isWithin(visitOfCall(entry.visit), visit)),
    ];
    const enteredBy = signs.reduce((first, { at }) => Math.min(first, at), Infinity);
    return entries.findLast(({ entry, at }) => entry.type === 'skipped' && at <= enteredBy);
  };
  const found = entries.find(({ entry }) => entry.type === 'node' && entry.visit === visit) ?? unlisted();
  if (!found) return undefined;
  const { segment, entry } = found;
  return { segment, task: entry.again ? firstTask(segment) : firstTaskFor(segment, visit, found) };
}

/** Before the latest visit to a node. In a map that is a visit for each item. */
export function pointOfNode(
  run: StoredRun,
  wanted: string,
): ResetPoint & { node: string; visits: string[]; again?: number } {
  const visits = enteredVisits(run);
  const found = visits.filter(({ id }) => matches(id, wanted));
  const exact = found.filter(({ id }) => pathOfVisit(id) === wanted);
  const candidates = exact.length > 0 ? exact : found;
  const paths = [...new Set((found.length > 0 ? candidates : visits).map(({ id }) => pathOfVisit(id)))];
  const latest = candidates.at(-1);
  if (latest && paths.length === 1) {
    // The branches of one `parallelMap` share a path, and are one visit to go back to.
    const fork = (id: string): string => id.replace(/\[\d+\]#.*/s, '');
    const together = candidates.filter(({ id }) => fork(id) === fork(latest.id));
    const [first = latest] = together;
    const firstOfEach = new Map(together.toReversed().map(({ id }) => [laneOf(id), id]));
    return {
      segment: first.segment,
      task: first.task,
      again: first.again,
      node: pathOfVisit(first.id),
      visits: [...firstOfEach.values()].reverse(),
    };
  }
  const listed = paths.slice(0, MAX_LISTED_NODES).join(', ') + (paths.length > MAX_LISTED_NODES ? ', …' : '');
  const names = paths.map(lastName);
  throw new AgentError(
    'UnknownNode',
    latest
      ? `${preview(wanted)} names several nodes of the run. Give one of their paths: ${listed}.`
      : `The run has not visited a node ${preview(wanted)}.${suggestion(wanted, names)} It has visited: ${listed || 'none'}.`,
  );
}

/** The earliest of the points, moved back until no sub-agent is running: a reset does not carry those over. */
export function earliestPoint({ segments, last }: StoredRun, points: readonly ResetPoint[]): ResetPoint {
  const segment = segments.find((one) => points.some((point) => point.segment === one)) ?? last;
  let task = Math.min(...points.filter((point) => point.segment === segment).map((point) => point.task));
  for (const child of segment.children.toReversed()) {
    if (child.task < task && (child.end?.eventId ?? Infinity) > task) task = child.task;
  }
  return { segment, task };
}
