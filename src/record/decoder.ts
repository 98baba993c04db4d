// The one reader of Temporal's events. It turns each into facts.
import type { LoadedDataConverter, Payload, ProtoFailure, SerializationContext } from '@temporalio/common';
import proto from '@temporalio/proto';
import { AgentError, messageOf, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { preview } from '../core/text.js';
import { resumeNoteIn, type ActivityInput, type CallInput, type ToolInput } from '../format/calls.js';
import {
  failureIn,
  ownDetails,
  RUN_CANCELLED,
  RUN_TIMED_OUT,
  runTerminated,
  subAgentGone,
} from '../format/failures.js';
import { FLAG } from '../format/flags.js';
import { FORMAT, MEMO_KEY, UPDATE } from '../format/names.js';
import type { Answer, AnswerReceipt, InboxMessage, MessageReceipt } from '../format/people.js';
import type { ChildOutput, RunMemo, StartOptions } from '../format/workflow.js';
import { decodeOptionalFailureToOptionalError, decodeOptionalSinglePayload } from '../host/sdk-internals.js';
import type {
  CallRecord,
  ChildRecord,
  Ending,
  Fact,
  FactBody,
  Issued,
  Reset,
  SegmentStart,
  TimerRecord,
} from './facts.js';
import type { HistoryEvent } from './histories.js';

/** What a history's payloads are read with. */
export interface Decoding {
  readonly converter: LoadedDataConverter;
  readonly namespace: string;
}

type Payloads = { payloads?: Payload[] | null } | null | undefined;
type Update = NonNullable<HistoryEvent['workflowExecutionUpdateAdmittedEventAttributes']>['request'];
type Marker = NonNullable<HistoryEvent['markerRecordedEventAttributes']>;

/** An activity as a codec is told of it. */
interface ActivityName {
  activityId: string;
  isLocal: boolean;
}

/** The SDK's core writes this into a local activity's marker, past any converter. `backoff`: another attempt follows. */
interface LocalAttempt {
  activity_id: string;
  activity_type: string;
  attempt: number;
  backoff?: unknown;
}

const { WorkflowTaskFailedCause: CAUSES } = proto.temporal.api.enums.v1;
/** The server has a task done again for reasons of its own, such as a signal that came while the run was ending. */
const ROUTINE_FAILURES: readonly unknown[] = [
  CAUSES.WORKFLOW_TASK_FAILED_CAUSE_UNHANDLED_COMMAND,
  CAUSES.WORKFLOW_TASK_FAILED_CAUSE_RESET_STICKY_TASK_QUEUE,
  CAUSES.WORKFLOW_TASK_FAILED_CAUSE_FORCE_CLOSE_COMMAND,
  CAUSES.WORKFLOW_TASK_FAILED_CAUSE_FAILOVER_CLOSE_COMMAND,
  CAUSES.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW,
];

/** Of a protobuf timestamp or duration. */
function milliseconds(time: HistoryEvent['eventTime']): number {
  return Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
}

/** The SDK's core writes a patch's id past any converter. */
function patchIn({ details }: Marker): string | undefined {
  const data = details?.['patch-data']?.payloads?.[0]?.data;
  return data ? (JSON.parse(Buffer.from(data).toString()) as { id?: string }).id : undefined;
}

export function checkFormat(format: unknown, what: string): void {
  if (typeof format !== 'number' || format <= FORMAT) return;
  throw new AgentError(
    'UnsupportedFormat',
    `${what} has format ${format}, and this version of Polder reads up to ${FORMAT}. Upgrade Polder.`,
  );
}

export function startIn(event: HistoryEvent | undefined): SegmentStart | undefined {
  const started = event?.workflowExecutionStartedEventAttributes;
  if (!started) return undefined;
  return {
    workflowId: started.workflowId ?? '',
    agent: started.workflowType?.name ?? '',
    taskQueue: started.taskQueue?.name ?? '',
    startedAt: milliseconds(event.eventTime),
    originalRunId: started.originalExecutionRunId ?? '',
    firstRunId: started.firstExecutionRunId ?? '',
    previousRunId: started.continuedExecutionRunId || undefined,
    parentId: started.parentWorkflowExecution?.workflowId ?? undefined,
    parentRunId: started.parentWorkflowExecution?.runId ?? undefined,
    attempt: started.attempt ?? 1,
    delayed: Boolean(started.firstWorkflowTaskBackoff?.seconds),
  };
}

export function completesTask(event: HistoryEvent): boolean {
  return Boolean(event.workflowTaskCompletedEventAttributes);
}

export function resetIn({ workflowTaskFailedEventAttributes: failed }: HistoryEvent): Reset | undefined {
  if (!failed?.newRunId) return undefined;
  const note = resumeNoteIn(failed.failure?.message);
  return { baseRunId: failed.baseRunId ?? '', newRunId: failed.newRunId, note };
}

/** Reads one segment's events, in order. It keeps only what is still open, so a watcher's memory stays level. */
export class Decoder {
  /** The highest format that anything so far has named. A workflow that is no agent names none. */
  format: number | undefined;
  /** By the id of the event that scheduled each, or for a local one by its key. */
  private readonly calls = new Map<number | string, CallRecord>();
  private readonly children = new Map<number, ChildRecord>();
  private readonly timers = new Map<number, TimerRecord>();
  private readonly updates = new Map<string, Update>();
  private here: Issued = { eventId: 0, at: 0, task: 0 };
  private isSubAgent = false;

  constructor(
    private readonly workflowId: string,
    private readonly decoding: Decoding,
  ) {}

  async read(event: HistoryEvent): Promise<Fact[]> {
    const eventId = Number(event.eventId);
    const task = completesTask(event) ? eventId : this.here.task;
    this.here = { eventId, at: milliseconds(event.eventTime), task };
    let bodies: FactBody[];
    try {
      bodies =
        (await this.workflowFacts(event)) ??
        (await this.timerFacts(event)) ??
        (await this.callFacts(event)) ??
        (await this.childFacts(event)) ??
        (await this.updateFacts(event)) ??
        (await this.endFacts(event));
    } catch (cause) {
      throw new AgentError(
        'InvalidHistory',
        `Event ${eventId} of run "${this.workflowId}" cannot be decoded: ${messageOf(cause)}. If the app has a dataConverter, use the one that wrote the run.`,
        { cause },
      );
    }
    checkFormat(this.format, `The run ${preview(this.workflowId)}`);
    return bodies.map((body) => ({ ...this.here, ...body }));
  }

  /** A payload's value, through the codecs. */
  async value<T>(from: Payloads, activity?: ActivityName, index = 0): Promise<T | undefined> {
    const payload = from?.payloads?.[index];
    if (!payload) return undefined;
    return (
      (await decodeOptionalSinglePayload<T>(this.decoding.converter, payload, this.context(activity))) ?? undefined
    );
  }

  /** The fact of an event that completes or fails a workflow task. It needs none of the events before. */
  async taskEnding(event: HistoryEvent): Promise<Fact | undefined> {
    const endsTask = completesTask(event) || event.workflowTaskFailedEventAttributes;
    return endsTask ? (await this.read(event))[0] : undefined;
  }

  /** A part of a resume's note that has been through the codecs. */
  private unsealed<T>(base64: string): Promise<T | undefined> {
    return this.value({ payloads: [proto.temporal.api.common.v1.Payload.decode(Buffer.from(base64, 'base64'))] });
  }

  private error(failure: ProtoFailure | null | undefined, activity?: ActivityName): Promise<Error | undefined> {
    return decodeOptionalFailureToOptionalError(this.decoding.converter, failure, this.context(activity));
  }

  private context(activity?: ActivityName): SerializationContext {
    const where = { namespace: this.decoding.namespace, workflowId: this.workflowId };
    return activity ? { type: 'activity', ...where, ...activity } : { type: 'workflow', ...where };
  }

  /** The input of an activity. That of one of the app's own reads as empty, even if it has a field `format`. */
  private async input<T extends ActivityInput>(
    type: string,
    from: Payloads,
    activity: ActivityName,
  ): Promise<Partial<T>> {
    const input = await this.value<T>(from, activity);
    const isOwn = type.startsWith('polder.') || typeof input?.run?.original === 'string';
    return input && isOwn ? this.noted(input) : {};
  }

  private noted<T extends { format?: number }>(value: T): T {
    if (typeof value.format === 'number') this.format = Math.max(this.format ?? 0, value.format);
    return value;
  }

  private async workflowFacts(event: HistoryEvent): Promise<FactBody[] | undefined> {
    if (event.workflowTaskScheduledEventAttributes ?? event.workflowTaskStartedEventAttributes)
      return [{ type: 'taskPending', attempt: event.workflowTaskScheduledEventAttributes?.attempt ?? 1 }];
    if (event.workflowTaskTimedOutEventAttributes) return [{ type: 'taskTimedOut' }];
    if (event.workflowTaskCompletedEventAttributes) return [{ type: 'taskCompleted' }];
    if (event.workflowExecutionCancelRequestedEventAttributes) return [{ type: 'cancelRequested' }];

    const memo = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[MEMO_KEY];
    if (memo)
      return [{ type: 'memo', memo: this.noted((await this.value<Partial<RunMemo>>({ payloads: [memo] })) ?? {}) }];

    const reset = resetIn(event);
    if (reset?.note?.settled) reset.settlements = await this.unsealed(reset.note.settled);
    if (reset?.note?.repaired) reset.repairs = await this.unsealed(reset.note.repaired);
    if (reset?.note?.migration) reset.orders = await this.unsealed(reset.note.migration);
    if (reset) return [{ type: 'reset', reset }];
    const { failure, cause } = event.workflowTaskFailedEventAttributes ?? {};
    if (failure && !ROUTINE_FAILURES.includes(cause))
      return [{ type: 'taskFailed', reason: messageOf(await this.error(failure)) }];

    const start = startIn(event);
    if (!start) return undefined;
    const args = event.workflowExecutionStartedEventAttributes?.input;
    const options = this.noted((await this.value<StartOptions>(args, undefined, 1)) ?? {});
    this.isSubAgent = options.parent !== undefined;
    return [{ type: 'started', start, input: (await this.value<Json>(args)) ?? null, options }];
  }

  private async timerFacts(event: HistoryEvent): Promise<FactBody[] | undefined> {
    const { timerStartedEventAttributes: started, timerFiredEventAttributes: fired } = event;
    if (started) {
      const summary = await this.value<string>({ payloads: [event.userMetadata?.summary ?? []].flat() });
      const timer = { ...this.here, durationMs: milliseconds(started.startToFireTimeout), summary };
      this.timers.set(timer.eventId, timer);
      return [{ type: 'timer', timer }];
    }
    const ended = fired ?? event.timerCanceledEventAttributes;
    if (!ended) return undefined;
    const timer = this.timers.get(Number(ended.startedEventId));
    if (timer) timer.end = { ...this.here, fired: Boolean(fired) };
    this.timers.delete(Number(ended.startedEventId));
    return fired ? [] : [{ type: 'cancelling' }];
  }

  private async callFacts(event: HistoryEvent): Promise<FactBody[] | undefined> {
    const {
      markerRecordedEventAttributes: marker,
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskStartedEventAttributes: started,
      activityTaskCancelRequestedEventAttributes: cancelling,
      activityTaskCompletedEventAttributes: completed,
      activityTaskFailedEventAttributes: failed,
      activityTaskTimedOutEventAttributes: timedOut,
      activityTaskCanceledEventAttributes: cancelled,
    } = event;
    // It may be all that marks an agent whose first command is a timer.
    if (marker && patchIn(marker) === FLAG.format2) this.noted({ format: 2 });
    if (marker && patchIn(marker) === FLAG.overran) return [{ type: 'overran' }];
    if (marker) return this.localCallFacts(marker);
    if (scheduled) {
      const id = scheduled.activityId ?? '';
      const type = scheduled.activityType?.name ?? '';
      const input = await this.input<CallInput>(type, scheduled.input, { activityId: id, isLocal: false });
      const call = { ...this.here, id, type, local: false, input, attempts: 0 };
      this.calls.set(call.eventId, call);
      return [{ type: 'callScheduled', call }];
    }

    const about = started ?? cancelling ?? completed ?? failed ?? timedOut ?? cancelled;
    const call = this.calls.get(Number(about?.scheduledEventId));
    if (!call) return undefined;
    const activity = { activityId: call.id, isLocal: false };
    if (cancelling) {
      call.cancelled = this.here;
      return [{ type: 'cancelling', call }];
    }
    if (started) {
      call.startedAt = this.here.at;
      call.attempts = started.attempt ?? 1;
      if (started.lastFailure) call.retriedAfter = messageOf(await this.error(started.lastFailure, activity));
      return [];
    }

    this.calls.delete(call.eventId);
    const error = await this.error((failed ?? timedOut)?.failure, activity);
    if (completed) call.end = { ...this.here, how: 'completed', output: await this.value(completed.result, activity) };
    else if (cancelled) call.end = { ...this.here, how: 'cancelled' };
    else call.end = { ...this.here, how: failed ? 'failed' : 'timedOut', error };
    return [{ type: 'callEnded', call }];
  }

  /** A local activity leaves a marker when it ends, and one before each long wait between two attempts. */
  private async localCallFacts({ markerName, details, failure }: Marker): Promise<FactBody[]> {
    const data = markerName === 'core_local_activity' && details?.data?.payloads?.[0]?.data;
    if (!data) return [];
    const attempt = JSON.parse(Buffer.from(data).toString()) as LocalAttempt;
    const activity = { activityId: attempt.activity_id, isLocal: true };
    const input = await this.input<ToolInput>(attempt.activity_type, details?.input, activity);
    // Temporal numbers each attempt anew. Release 1 recorded no id, so there the key stands for it.
    const id = input.id ?? input.key ?? attempt.activity_id;

    const known = this.calls.get(id);
    const call: CallRecord = known ?? {
      ...this.here,
      id,
      type: attempt.activity_type,
      local: true,
      input,
      attempts: 0,
    };
    const facts: FactBody[] = known ? [] : [{ type: 'callScheduled', call }];
    call.startedAt = this.here.at;
    call.attempts = attempt.attempt;
    const error = await this.error(failure, activity);
    if (attempt.backoff) {
      call.retriedAfter = messageOf(error);
      this.calls.set(id, call);
      return facts;
    }

    this.calls.delete(id);
    if (failure) call.end = { ...this.here, how: failure.canceledFailureInfo ? 'cancelled' : 'failed', error };
    else call.end = { ...this.here, how: 'completed', output: await this.value(details?.result, activity) };
    return [...facts, { type: 'callEnded', call }];
  }

  private async childFacts(event: HistoryEvent): Promise<FactBody[] | undefined> {
    const {
      startChildWorkflowExecutionInitiatedEventAttributes: initiated,
      childWorkflowExecutionStartedEventAttributes: started,
      childWorkflowExecutionCompletedEventAttributes: completed,
    } = event;
    if (event.requestCancelExternalWorkflowExecutionInitiatedEventAttributes) return [{ type: 'cancelling' }];
    if (initiated) {
      const [workflowId, agent] = [initiated.workflowId ?? '', initiated.workflowType?.name ?? ''];
      // A sub-agent's payloads are written under its own id.
      const own = new Decoder(workflowId, this.decoding);
      const input = (await own.value<Json>(initiated.input)) ?? null;
      const { parent } = (await own.value<StartOptions>(initiated.input, undefined, 1)) ?? {};
      const child = { ...this.here, workflowId, agent, input, parent };
      this.children.set(child.eventId, child);
      return [{ type: 'childInitiated', child }];
    }

    const ended =
      completed ??
      event.startChildWorkflowExecutionFailedEventAttributes ??
      event.childWorkflowExecutionFailedEventAttributes ??
      event.childWorkflowExecutionCanceledEventAttributes ??
      event.childWorkflowExecutionTimedOutEventAttributes ??
      event.childWorkflowExecutionTerminatedEventAttributes;
    const child = this.children.get(Number((started ?? ended)?.initiatedEventId));
    if (!child) return undefined;
    if (started) {
      child.runId = started.workflowExecution?.runId ?? undefined;
      return [{ type: 'childStarted', child }];
    }
    this.children.delete(child.eventId);
    const own = new Decoder(child.workflowId, this.decoding);
    const output = await own.value<ChildOutput>(completed?.result);
    const error = await own.error(event.childWorkflowExecutionFailedEventAttributes?.failure);
    const [failure, usage = output?.usage, entries = output?.ledger] = ownDetails(error);
    const result: Result<Json> = completed
      ? { ok: true, value: output?.output ?? null }
      : { ok: false, error: failure ?? subAgentGone(child.workflowId, error ? messageOf(error) : 'it was stopped') };
    const reported = Array.isArray(entries) ? entries : undefined;
    child.end = { ...this.here, completed: Boolean(completed), result, usage, entries: reported };
    return [{ type: 'childEnded', child }];
  }

  private async updateFacts(event: HistoryEvent): Promise<FactBody[] | undefined> {
    // An update that a reset re-applies has its arguments on the first of these, and not on the second.
    const update =
      event.workflowExecutionUpdateAdmittedEventAttributes?.request ??
      event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    if (update?.meta?.updateId) {
      this.updates.set(update.meta.updateId, update);
      const message = update.input?.name === UPDATE.send && (await this.value<InboxMessage>(update.input.args));
      return message ? [{ type: 'messageSent', message }] : [];
    }

    const completed = event.workflowExecutionUpdateCompletedEventAttributes;
    const updateId = completed?.meta?.updateId ?? '';
    const { name, args } = this.updates.get(updateId)?.input ?? {};
    if (!this.updates.delete(updateId)) return undefined;
    const returned = completed?.outcome?.success;
    if (name === UPDATE.send) {
      const message = await this.value<InboxMessage>(args);
      const receipt = await this.value<MessageReceipt>(returned);
      if (message && receipt) return [{ type: 'messageQueued', message, receipt }];
    }
    if (name === UPDATE.interrupt && (await this.value<boolean>(returned))) return [{ type: 'interrupted' }];
    if (name === UPDATE.answer) {
      const answer = await this.value<Answer>(args);
      const receipt = await this.value<AnswerReceipt>(returned);
      if (answer && receipt?.status === 'accepted') return [{ type: 'answered', answer }];
    }
    return [];
  }

  private async endFacts(event: HistoryEvent): Promise<FactBody[]> {
    const {
      workflowExecutionCompletedEventAttributes: completed,
      workflowExecutionContinuedAsNewEventAttributes: continued,
      workflowExecutionFailedEventAttributes: failed,
      workflowExecutionTerminatedEventAttributes: terminated,
    } = event;
    const ended = (ending: Ending): FactBody[] => [{ type: 'ended', ending }];
    if (completed) {
      const result = await this.value<Json>(completed.result);
      const output = this.isSubAgent ? (result as ChildOutput | undefined)?.output : result;
      return ended({ status: 'completed', output: output ?? null });
    }
    if (failed) {
      const error = await this.error(failed.failure);
      return ended({ status: 'failed', failure: failureIn(error), stack: error?.stack });
    }
    if (continued) return ended({ status: 'continued', nextRunId: continued.newExecutionRunId ?? undefined });
    if (terminated) return ended({ status: 'terminated', failure: runTerminated(terminated.reason) });
    if (event.workflowExecutionCanceledEventAttributes)
      return ended({ status: 'cancelled', failure: { ...RUN_CANCELLED } });
    if (event.workflowExecutionTimedOutEventAttributes)
      return ended({ status: 'timedOut', failure: { ...RUN_TIMED_OUT } });
    return [];
  }
}
