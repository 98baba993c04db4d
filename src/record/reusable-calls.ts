// The model calls, reads, answers and timeouts in segments that a reset left behind, and which of them still stand. Writes are the ledger's.
import type { ModelOutput, RequestInput, RequestOutput, SegmentRef, ToolOutput } from '../format/calls.js';
import { outcomeIn } from '../format/ledger.js';
import type { SuppliedResult } from '../format/repairs.js';
import { reenactedSteps } from './briefing.js';
import { decisionOf, isEventTimeout, isWrite, kindOf, requestEnding } from './calls.js';
import { allCalls } from './earlier-calls.js';
import type { CallRecord } from './facts.js';
import type { Segment } from './segment.js';
import type { Sighting } from './walk.js';

/** A call without its payloads, so that all of a long run's fit in memory. */
export interface ReusableCall {
  readonly segment: SegmentRef;
  readonly key: string;
  readonly id: string;
  readonly type: string;
  /** From the root of the run, as in the ledger. */
  readonly node: string;
  readonly kind: 'model' | 'request' | 'read';
  /** Undefined if it left nothing to reuse. */
  readonly left?: 'value' | 'error';
  readonly requestId?: string;
  readonly madeAt: number;
  readonly endedAt: number;
  /** Since when its segment has had the code that gave it its key. */
  readonly keyedAt: number;
}

type RecordedReset = Pick<Segment['resets'][number], 'at' | 'baseRunId' | 'note' | 'repairs'>;

/** What a wait leaves when nothing came. If it waited again, a late word could send the run down a second branch that pays. */
export interface TimedOut {
  error: 'TimedOut';
}
const TIMED_OUT: TimedOut = { error: 'TimedOut' };

function hasTimedOut(segment: Segment, call: CallRecord): boolean {
  const output = call.end?.output as RequestOutput | undefined;
  if (output?.ok && output.value.timedOut) return true;
  return requestEnding(segment, call)?.outcome === 'timedOut';
}

/** What a call with the same key can be given in the place of running. */
export function reusableOutput(segment: Segment, call: CallRecord): object | undefined {
  const kind = kindOf(call);
  if (kind === 'request') return decisionOf(segment, call) ?? (hasTimedOut(segment, call) ? TIMED_OUT : undefined);
  if (isEventTimeout(call)) return TIMED_OUT;
  if (kind !== 'model' && kind !== 'read') return undefined;
  const output = call.end?.output as ModelOutput | ToolOutput | undefined;
  if (!output || 'stale' in output) return undefined;
  if ('reply' in output) return output;
  return outcomeIn(output, call.type) !== 'notStarted' ? output : undefined;
}

function endedAt(segment: Segment, call: CallRecord): number {
  const id = (call.input as Partial<RequestInput>).request?.id;
  const answered = id === undefined ? undefined : segment.answers.find(({ answer }) => answer.requestId === id);
  return (answered ?? call.end ?? segment.end)?.at ?? Infinity;
}

export class ReusableCalls {
  private readonly byKey = new Map<string, ReusableCall[]>();
  private readonly resets = new Map<string, RecordedReset>();
  private readonly writeTimes: number[] = [];
  /** The ids under which events were published before a migration, by those that the new code gives them. */
  private readonly eventIds = new Map<string, string>();

  get size(): number {
    return this.byKey.size;
  }

  add({ segment, live, origin }: Sighting): void {
    for (const reset of segment.resets) this.resets.set(`${reset.baseRunId} ${reset.at}`, reset);
    if (live) return;
    for (const { step, key } of reenactedSteps(segment))
      if (step.kind === 'publish' && key) this.eventIds.set(key, this.eventId(step.event.id));
    const keyedAt = Math.max(segment.startedAt, ...segment.resets.map(({ at }) => at));
    const ref = { workflowId: segment.workflowId, runId: segment.runId };
    for (const call of allCalls(segment)) {
      if (isWrite(call)) this.writeTimes.push(call.at);
      const { key, node = '' } = call.input;
      const kind = isEventTimeout(call) ? 'request' : kindOf(call);
      if (!key || !kind || kind === 'idempotent' || kind === 'once') continue;
      const output = reusableOutput(segment, call);
      const left = output && ('error' in output ? 'error' : 'value');
      const found = {
        segment: ref,
        key,
        id: call.id,
        type: call.type,
        node: origin ? `${origin.node}/${node}` : node,
        kind,
        left,
        requestId: (call.input as Partial<RequestInput>).request?.id,
        madeAt: call.at,
        endedAt: endedAt(segment, call),
        keyedAt,
      } as const;
      this.byKey.set(key, [...(this.byKey.get(key) ?? []), found]);
    }
  }

  /**
   * After a migration a key may be another call's, which must get no earlier answer and no stale read. The migrated segment
   * has the calls of before under their new keys. A reply to the very same prompt is as good for the one call as for the other.
   */
  private withKey(key: string): ReusableCall[] {
    const migrations = [...this.resets.values()].filter(({ note }) => note?.migration);
    return (this.byKey.get(key) ?? []).filter(
      ({ kind, keyedAt }) => kind === 'model' || migrations.every(({ at }) => at <= keyedAt),
    );
  }

  /** The id that an event with this one has had, or else this one. */
  eventId(id: string): string {
    return this.eventIds.get(id) ?? id;
  }

  /** A later reset asked for the call to be made again. A plain one does for every error, but for a timeout that a write followed. */
  private isVoid({ key, kind, left, madeAt, endedAt }: ReusableCall): boolean {
    return [...this.resets.values()].some(({ at, note }) => {
      if (at < endedAt) return false;
      const isBeforeNode = note?.fromTime !== undefined && madeAt < note.fromTime && endedAt <= note.fromTime;
      if (note) return (note.from !== undefined && !isBeforeNode) || note.repeat?.includes(key);
      const isActedOn = kind === 'request' && this.writeTimes.some((written) => endedAt <= written && written <= at);
      return left === 'error' && !isActedOn;
    });
  }

  /** The call whose output one with this key gets. */
  standing(key: string): ReusableCall | undefined {
    const calls = this.withKey(key)
      .filter((call) => call.left && !this.isVoid(call))
      .sort((one, other) => other.endedAt - one.endedAt);
    return calls.find(({ left }) => left === 'value') ?? calls[0];
  }

  /** What a person has last given the call with this key, unless a resume has since asked for all to be made again. */
  supplied(key: string): SuppliedResult | undefined {
    for (const { note, repairs } of [...this.resets.values()].sort((one, other) => other.at - one.at)) {
      const found = repairs?.results.find((result) => result.key === key);
      if (found || (note?.from ?? note?.migration) !== undefined) return found;
    }
    return undefined;
  }

  /** Another id that the request with this key has had. */
  formerId(key: string, id: string): string | undefined {
    return this.withKey(key).find(({ requestId }) => requestId !== id)?.requestId;
  }

  /** Whether an answer that a reset may re-apply has been set aside. */
  isAskedAgain(key: string): boolean {
    return !this.standing(key) && this.withKey(key).some((call) => this.isVoid(call));
  }

  /** One call for each key: the one that stands, or else the latest. */
  all(): ReusableCall[] {
    const latest = (key: string): ReusableCall | undefined =>
      this.withKey(key).sort((one, other) => other.endedAt - one.endedAt)[0];
    return [...this.byKey.keys()].flatMap((key) => this.standing(key) ?? latest(key) ?? []);
  }
}
