// Turns a history's events into a RunRecord.
import type { Client } from '@temporalio/client';
import type { LoadedDataConverter, Payload, ProtoFailure, SerializationContext } from '@temporalio/common';
import { decodeOptionalFailureToOptionalError } from '@temporalio/common/internal/internal-non-workflow';
import { AgentError, messageOf } from '../core/failure.js';
import { parseJson, type Json } from '../core/json.js';
import type { ResumeNote } from '../format/calls.js';
import type { JournalEntry } from '../format/journal.js';
import { MEMO_KEY, UPDATE } from '../format/names.js';
import type { Answer, AnswerReceipt } from '../format/people.js';
import type { RunMemo, StartOptions } from '../format/workflow.js';
import {
  decodePayload,
  eventId,
  fetchEvents,
  localActivityOf,
  milliseconds,
  payloadContext,
  type HistoryEvent,
  type RunLocator,
} from './histories.js';
import { failureIn, RUN_CANCELLED, RUN_TIMED_OUT } from './run-failures.js';
import type { CallEnd, CallRecord, ChildRecord, Issued, RunEnd, RunRecord } from './run-record.js';

/** What a history's payloads are read with. */
export interface Decoding {
  readonly converter: LoadedDataConverter;
  readonly namespace: string;
}

type Payloads = { payloads?: Payload[] | null } | null | undefined;
type UpdateRequest = NonNullable<HistoryEvent['workflowExecutionUpdateAdmittedEventAttributes']>['request'];
type Marker = NonNullable<HistoryEvent['markerRecordedEventAttributes']>;

function noteIn(reason: string | null | undefined): ResumeNote | undefined {
  const note = parseJson(reason ?? '')?.value as Partial<ResumeNote> | null | undefined;
  return note?.polder === 'resume' ? (note as ResumeNote) : undefined;
}

/** A run's own id: that of its last reset, or else the one that it started with. */
export function runIdOf(events: readonly HistoryEvent[]): string {
  const reset = events.findLast((event) => event.workflowTaskFailedEventAttributes?.newRunId);
  return (
    reset?.workflowTaskFailedEventAttributes?.newRunId ??
    events[0]?.workflowExecutionStartedEventAttributes?.originalExecutionRunId ??
    ''
  );
}

class RunDecoder {
  private readonly calls = new Map<number, CallRecord>();
  private readonly children = new Map<number, ChildRecord>();
  private readonly updates = new Map<string, UpdateRequest>();
  private here: Issued = { eventId: 0, at: 0, task: 0 };

  constructor(
    readonly run: RunRecord,
    private readonly decoding: Decoding,
  ) {}

  private context(call?: Pick<CallRecord, 'id' | 'local'>): SerializationContext {
    return payloadContext({ namespace: this.decoding.namespace, workflowId: this.run.workflowId }, call);
  }

  private value<T>(from: Payloads, index = 0, call?: Pick<CallRecord, 'id' | 'local'>): Promise<T | undefined> {
    return decodePayload<T>(this.decoding.converter, from?.payloads?.[index], this.context(call));
  }

  private error(failure: ProtoFailure | null | undefined, call?: CallRecord): Promise<Error | undefined> {
    return decodeOptionalFailureToOptionalError(this.decoding.converter, failure, this.context(call));
  }

  private note(carrier: { format?: number; journal?: JournalEntry[] }): void {
    if (typeof carrier.format !== 'number') return;
    this.run.format = Math.max(this.run.format ?? 0, carrier.format);
    if (Array.isArray(carrier.journal))
      for (const entry of carrier.journal) this.run.journal.push({ ...this.here, entry });
  }

  async read(event: HistoryEvent): Promise<void> {
    const moment = { eventId: eventId(event.eventId), at: milliseconds(event.eventTime) };
    if (event.workflowTaskCompletedEventAttributes) {
      this.run.tasks.push({ ...moment, cancels: false });
      delete this.run.blocked;
    }
    this.here = { ...moment, task: this.run.tasks.at(-1)?.eventId ?? 0 };
    await this.readWorkflow(event);
    await this.readActivity(event);
    this.readChild(event);
    await this.readUpdate(event);
    const end = await this.endOf(event);
    if (end) this.run.end = { ...this.here, ...end };
  }

  private async readWorkflow(event: HistoryEvent): Promise<void> {
    const { run, here } = this;
    const { workflowExecutionStartedEventAttributes: started, workflowTaskFailedEventAttributes: failed } = event;
    if (started) {
      run.input = (await this.value<Json>(started.input)) ?? null;
      run.options = (await this.value<StartOptions | null>(started.input, 1)) ?? {};
      this.note({ format: run.options.format });
    }
    if (failed?.baseRunId)
      run.resets.push({ ...here, baseRunId: failed.baseRunId, note: noteIn(failed.failure?.message) });
    else if (failed?.failure) run.blocked = messageOf(await this.error(failed.failure));

    const payload = event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.[MEMO_KEY];
    const memo = payload && (await this.value<RunMemo>({ payloads: [payload] }));
    if (memo) {
      run.memos.push({ ...here, memo });
      this.note(memo);
    }
    if (event.timerStartedEventAttributes) {
      const summary = event.userMetadata?.summary;
      run.timers.push({
        ...here,
        durationMs: milliseconds(event.timerStartedEventAttributes.startToFireTimeout),
        summary: summary ? await this.value<string>({ payloads: [summary] }) : undefined,
      });
    }
    if (event.workflowExecutionCancelRequestedEventAttributes) run.cancelRequested ??= here;
    const task = run.tasks.at(-1);
    const cancel =
      event.activityTaskCancelRequestedEventAttributes ??
      event.timerCanceledEventAttributes ??
      event.requestCancelExternalWorkflowExecutionInitiatedEventAttributes;
    if (task && cancel) task.cancels = true;
  }

  private async addCall(named: Pick<CallRecord, 'id' | 'type' | 'local'>, from: Payloads): Promise<CallRecord> {
    const input = (await this.value<CallRecord['input'] | null>(from, 0, named)) ?? {};
    const call = { ...this.here, ...named, input, attempts: 0 };
    this.run.calls.push(call);
    this.calls.set(call.eventId, call);
    this.note(input);
    return call;
  }

  private async endCall(call: CallRecord, how: CallEnd['how'], result: Payloads, failure?: ProtoFailure | null) {
    const error = await this.error(failure, call);
    call.end = {
      ...this.here,
      how,
      output: await this.value(result, 0, call),
      ...(error && { failure: failureIn(error), failureType: failure?.applicationFailureInfo?.type ?? undefined }),
    };
  }

  private async readMarker(marker: Marker): Promise<void> {
    const facts = localActivityOf(marker);
    if (!facts) return;
    const { details, failure } = marker;
    const call = await this.addCall({ id: facts.id, type: facts.type, local: true }, details?.input);
    Object.assign(call, { startedAt: call.at, attempts: facts.attempt });
    const how = !failure ? 'completed' : failure.canceledFailureInfo ? 'cancelled' : 'failed';
    await this.endCall(call, how, details?.result, failure);
  }

  private async readActivity(event: HistoryEvent): Promise<void> {
    const {
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskStartedEventAttributes: started,
      activityTaskCompletedEventAttributes: completed,
      activityTaskFailedEventAttributes: failed,
      activityTaskTimedOutEventAttributes: timedOut,
      activityTaskCanceledEventAttributes: cancelled,
      markerRecordedEventAttributes: marker,
    } = event;
    if (marker) await this.readMarker(marker);
    if (scheduled) {
      const named = { id: scheduled.activityId ?? '', type: scheduled.activityType?.name ?? '', local: false };
      await this.addCall(named, scheduled.input);
    }
    const call = this.calls.get(eventId((started ?? completed ?? failed ?? timedOut ?? cancelled)?.scheduledEventId));
    if (!call) return;
    if (started) {
      Object.assign(call, { startedAt: this.here.at, attempts: started.attempt ?? 1 });
      if (started.lastFailure) call.retriedAfter = messageOf(await this.error(started.lastFailure, call));
      return;
    }
    const how = completed ? 'completed' : failed ? 'failed' : timedOut ? 'timedOut' : 'cancelled';
    await this.endCall(call, how, completed?.result, (failed ?? timedOut)?.failure);
  }

  private readChild(event: HistoryEvent): void {
    const {
      startChildWorkflowExecutionInitiatedEventAttributes: initiated,
      childWorkflowExecutionStartedEventAttributes: started,
      childWorkflowExecutionCompletedEventAttributes: completed,
    } = event;
    if (initiated) {
      const child = { ...this.here, workflowId: initiated.workflowId ?? '', agent: initiated.workflowType?.name ?? '' };
      this.run.children.push(child);
      this.children.set(child.eventId, child);
    }
    const ended =
      completed ??
      event.startChildWorkflowExecutionFailedEventAttributes ??
      event.childWorkflowExecutionFailedEventAttributes ??
      event.childWorkflowExecutionCanceledEventAttributes ??
      event.childWorkflowExecutionTimedOutEventAttributes ??
      event.childWorkflowExecutionTerminatedEventAttributes;
    const child = this.children.get(eventId((started ?? ended)?.initiatedEventId));
    if (child && started) child.runId = started.workflowExecution?.runId ?? undefined;
    if (child && ended) child.end = { ...this.here, completed: Boolean(completed) };
  }

  private async readUpdate(event: HistoryEvent): Promise<void> {
    // An update that a reset re-applies has its request on the first of these.
    const request =
      event.workflowExecutionUpdateAdmittedEventAttributes?.request ??
      event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    if (request?.meta?.updateId) this.updates.set(request.meta.updateId, request);
    if (request?.input?.name === UPDATE.send) this.run.messages.push(this.here);

    const completed = event.workflowExecutionUpdateCompletedEventAttributes;
    const input = this.updates.get(completed?.meta?.updateId ?? '')?.input;
    if (input?.name !== UPDATE.answer) return;
    const receipt = await this.value<AnswerReceipt>(completed?.outcome?.success);
    const answer = await this.value<Answer>(input.args);
    if (answer && receipt?.status === 'accepted') this.run.answers.push({ ...this.here, answer });
  }

  private async endOf(event: HistoryEvent): Promise<Omit<RunEnd, keyof Issued> | undefined> {
    const {
      workflowExecutionCompletedEventAttributes: completed,
      workflowExecutionContinuedAsNewEventAttributes: continued,
      workflowExecutionFailedEventAttributes: failed,
      workflowExecutionTerminatedEventAttributes: terminated,
    } = event;
    if (completed) return { status: 'completed', output: await this.value<Json>(completed.result) };
    if (continued) return { status: 'continued', nextRunId: continued.newExecutionRunId ?? undefined };
    if (failed) {
      const error = await this.error(failed.failure);
      return { status: 'failed', failure: failureIn(error), stack: error?.stack };
    }
    if (terminated) {
      const message = `The run was terminated${terminated.reason ? `: ${terminated.reason}` : '.'}`;
      return { status: 'terminated', failure: { code: 'Cancelled', message } };
    }
    if (event.workflowExecutionCanceledEventAttributes) return { status: 'cancelled', failure: { ...RUN_CANCELLED } };
    if (!event.workflowExecutionTimedOutEventAttributes) return undefined;
    return { status: 'timedOut', failure: { ...RUN_TIMED_OUT } };
  }
}

export async function decodeRun(
  workflowId: string,
  events: readonly HistoryEvent[],
  decoding: Decoding,
): Promise<RunRecord> {
  const started = events[0]?.workflowExecutionStartedEventAttributes ?? {};
  const decoder = new RunDecoder(
    {
      workflowId,
      runId: runIdOf(events),
      agent: started.workflowType?.name ?? '',
      taskQueue: started.taskQueue?.name ?? '',
      startedAt: milliseconds(events[0]?.eventTime),
      firstRunId: started.firstExecutionRunId ?? '',
      parentId: started.parentWorkflowExecution?.workflowId ?? undefined,
      input: null,
      options: {},
      ...{ tasks: [], calls: [], children: [], timers: [], memos: [], journal: [] },
      ...{ answers: [], messages: [], resets: [] },
    },
    decoding,
  );
  for (const event of events) {
    await decoder.read(event).catch((cause: unknown) => {
      throw new AgentError(
        'InvalidHistory',
        `Event ${eventId(event.eventId)} of run "${workflowId}" cannot be decoded: ${messageOf(cause)}. If the app has a dataConverter, use the one that wrote the run.`,
        { cause },
      );
    });
  }
  // A retry or a cron run names the run before it too, and starts afresh.
  if (decoder.run.options.continued) decoder.run.previousRunId = started.continuedExecutionRunId ?? undefined;
  return decoder.run;
}

export function decodingOf({ options }: Client): Decoding {
  return { converter: options.loadedDataConverter, namespace: options.namespace };
}

/** One run from the server, or undefined if it no longer has it. */
export async function readRun(client: Client, locator: RunLocator): Promise<RunRecord | undefined> {
  const events = await fetchEvents(client, locator);
  return events && decodeRun(locator.workflowId, events, decodingOf(client));
}
