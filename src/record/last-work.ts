// Where a segment began to end. Replay and resume both need to know.
import type { ErrorCode } from '../core/failure.js';
import { ACTIVITY } from '../format/names.js';
import { kindOf } from './calls.js';
import type { CallRecord } from './facts.js';
import type { Segment } from './segment.js';

/** Where a run that no worker has touched is reset: just after its first task was scheduled. */
export const BEFORE_ANY_TASK = 3;
const LIMIT_CODES: readonly ErrorCode[] = ['TimedOut', 'BudgetExceeded', 'MaxIterationsReached'];

/** A run may make these while it ends. */
const LEDGER_KEEPING: readonly string[] = [ACTIVITY.readLedger, ACTIVITY.verify, ACTIVITY.settle, ACTIVITY.awaitStall];

/** The workflow task in which a run began to end. Those after it only wait for what was cancelled, and clean up. */
export function lastTaskOfWork(segment: Segment): number {
  const { tasks, calls, children, timers, cancelRequested, overran } = segment;
  if (overran && !(cancelRequested && cancelRequested.eventId < overran.eventId)) return overran.task;
  if (cancelRequested)
    return tasks.findLast(({ eventId }) => eventId < cancelRequested.eventId)?.eventId ?? BEFORE_ANY_TASK;
  const work = calls.filter(({ type, input }) => !input.cleanUp && !LEDGER_KEEPING.includes(type));
  const lastCall = Math.max(work.at(-1)?.task ?? 0, children.at(-1)?.task ?? 0);
  const cleanUp = calls.find(({ input, task }) => input.cleanUp && task >= lastCall)?.task ?? Infinity;
  const worked = Math.max(lastCall, timers.findLast(({ task }) => task < cleanUp)?.task ?? 0);
  const unwinding = tasks.find(({ eventId, cancels }) => cancels && eventId >= worked);
  return Math.min(cleanUp, (unwinding ?? tasks.at(-1))?.eventId ?? BEFORE_ANY_TASK);
}

/** The question that a run asks before it gives up at a limit. */
export function limitReached({ calls, end }: Segment): CallRecord | undefined {
  const asked = calls.findLast(({ type }) => type === ACTIVITY.extension);
  const endedThere =
    asked &&
    !calls.some((call) => kindOf(call) && !call.input.cleanUp && call.eventId > (asked.end?.eventId ?? Infinity));
  return endedThere && end?.failure && LIMIT_CODES.includes(end.failure.code) ? asked : undefined;
}
