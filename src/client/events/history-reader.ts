// What the events of one Temporal run mean to a watcher.
import type { temporal } from '@temporalio/proto';
import { failed, type Failure, type Result } from '../../core/failure.js';
import { decodeValue } from '../../core/values.js';
import type { ModelInput, ModelOutput, RequestInput, ToolInput, ToolOutput } from '../../format/calls.js';
import { pathOfVisit } from '../../format/ids.js';
import type { JournalEntry } from '../../format/journal.js';
import { ACTIVITY, MEMO_KEY, UPDATE } from '../../format/names.js';
import type { HumanRequest, InboxMessage } from '../../format/people.js';
import type { RunMemo, StartOptions } from '../../format/workflow.js';
import type { AssistantMessage, ModelId } from '../../prompt/messages.js';
import { localActivityOf, type CallName, type HistoryEvent } from '../../record/histories.js';
import type { HistorySource } from './history-source.js';
import { resetOf } from './route.js';
import type { Happening } from './run-event.js';

type AnyInput = Partial<ModelInput & ToolInput & RequestInput> | null;
type Outcome = { output: unknown } | { error: Failure };

export interface OpenModelCall {
  call: string;
  node: string;
  model: ModelId;
}

interface OpenToolCall {
  call: string;
  node: string;
  tool: string;
}

/** One history event, read. `seq` marks what comes from the journal. */
export interface Reading {
  happenings: { happening: Happening; seq?: number }[];
  /** A model call that ended, by the id of the event that scheduled it. */
  settled?: { scheduled: number; call: OpenModelCall; text: string };
}

const CANCELLED: Outcome = { error: { code: 'Cancelled', message: 'The call was cancelled.' } };
const NOTHING: Reading = { happenings: [] };

function only(...happenings: Happening[]): Reading {
  return { happenings: happenings.map((happening) => ({ happening })) };
}

function modelResult(outcome: Outcome): Result<AssistantMessage> {
  if ('error' in outcome) return { ok: false, error: outcome.error };
  const output = outcome.output as ModelOutput;
  if ('stale' in output) return failed('CodeChanged', 'A deploy changed the prompt, so the call is made again.');
  return { ok: true, value: decodeValue(output.reply) as AssistantMessage };
}

function toolEnded(call: OpenToolCall, outcome: Outcome): Happening {
  const output = 'error' in outcome ? ({ ok: false, ...outcome } as const) : (outcome.output as ToolOutput);
  const result: Result<unknown> = output.ok
    ? { ok: true, value: decodeValue(output.value) }
    : { ok: false, error: output.error };
  return { type: 'tool', phase: 'ended', ...call, result };
}

export class HistoryReader {
  /** By the id of the event that scheduled each. */
  readonly modelCalls: Map<number, OpenModelCall> = new Map();
  /** The node of each sub-agent, by its workflow id. */
  readonly childNodes: Map<string, string> = new Map();
  /** The highest `seq` that has reached the history. */
  seq = 0;
  private readonly toolCalls = new Map<number, OpenToolCall>();
  private readonly requests = new Map<string, HumanRequest>();
  private readonly messages = new Map<string, string>();

  constructor(private readonly source: Pick<HistorySource, 'decode' | 'decodeFailure'>) {}

  async read(event: HistoryEvent): Promise<Reading> {
    const {
      workflowExecutionStartedEventAttributes: started,
      workflowPropertiesModifiedEventAttributes: modified,
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskCompletedEventAttributes: completed,
      activityTaskCancelRequestedEventAttributes: cancelling,
      activityTaskCanceledEventAttributes: cancelled,
      markerRecordedEventAttributes: marker,
    } = event;
    const broken = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const update =
      event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest ??
      event.workflowExecutionUpdateAdmittedEventAttributes?.request;

    if (scheduled) return this.scheduled(Number(event.eventId), scheduled);
    const ended = Number((completed ?? broken)?.scheduledEventId);
    const id = (this.modelCalls.get(ended) ?? this.toolCalls.get(ended))?.call;
    if (id !== undefined)
      return this.ended(ended, await this.outcome({ id, local: false }, completed?.result, broken?.failure));
    if (cancelled) return this.ended(Number(cancelled.scheduledEventId), CANCELLED);
    // The run does not wait for a cancelled model call, but a tool may still report what it did.
    if (cancelling && this.modelCalls.has(Number(cancelling.scheduledEventId)))
      return this.ended(Number(cancelling.scheduledEventId), CANCELLED);
    if (modified)
      return this.recorded((await this.source.decode<RunMemo>(modified.upsertedMemo?.fields?.[MEMO_KEY]))?.journal);
    if (marker) return this.localCall(marker);
    if (resetOf(event)) return only({ type: 'resumed' });

    if (started) {
      const continued = (await this.source.decode<StartOptions | null>(started.input?.payloads?.[1]))?.continued;
      this.seq = continued?.seq ?? 0;
      for (const message of continued?.inbox.messages ?? []) this.noteMessage(message);
    }
    if (update?.input?.name === UPDATE.send)
      this.noteMessage(await this.source.decode(update.input.args?.payloads?.[0]));
    return NOTHING;
  }

  private noteMessage(message?: InboxMessage | null): void {
    if (message && !this.messages.has(message.id)) this.messages.set(message.id, message.text);
  }

  private recorded(journal: JournalEntry[] = [], ...after: Happening[]): Reading {
    this.seq = Math.max(this.seq, journal.at(-1)?.seq ?? 0);
    const entries = journal.flatMap((entry) => {
      const happening = this.happeningOf(entry);
      return happening ? [{ happening, seq: entry.seq }] : [];
    });
    return { happenings: [...entries, ...only(...after).happenings] };
  }

  happeningOf(entry: JournalEntry): Happening | undefined {
    const node = 'visit' in entry ? pathOfVisit(entry.visit) : undefined;
    switch (entry.type) {
      case 'node':
        return { type: 'node', node, visit: entry.visit };
      case 'caught':
        return { type: 'caught', node, error: entry.error };
      case 'child':
        this.childNodes.set(entry.workflowId, pathOfVisit(entry.visit));
        return { type: 'subAgent', node, workflowId: entry.workflowId };
      case 'asked': {
        const request = this.requests.get(entry.requestId);
        return request && { type: 'request', node, request };
      }
      case 'answered': {
        const { requestId, outcome, by, reason } = entry;
        return { type: 'answered', node, requestId, outcome, ...(by && { by }), ...(reason && { reason }) };
      }
      case 'listening':
        return { type: 'listening', node: entry.node };
      case 'message':
        return { type: 'message', node, messageId: entry.messageId, text: this.messages.get(entry.messageId) ?? '' };
      case 'reply':
        return { type: 'reply', node, text: entry.text, ...(entry.messageId && { messageId: entry.messageId }) };
      case 'unread':
        return { type: 'unread', messageIds: entry.messageIds };
      case 'custom':
        return { type: 'custom', node, name: entry.name, data: decodeValue(entry.data) };
      case 'trace':
        return { type: 'trace', node, record: entry.record };
      default:
        return undefined;
    }
  }

  private async scheduled(
    eventId: number,
    { activityId, activityType, input: payloads }: temporal.api.history.v1.IActivityTaskScheduledEventAttributes,
  ): Promise<Reading> {
    const type = activityType?.name ?? '';
    if (type === ACTIVITY.saveState) return NOTHING;
    const call = activityId ?? '';
    const { format, node, journal, model, request, args } =
      (await this.source.decode<AnyInput>(payloads?.payloads?.[0], { id: call, local: false })) ?? {};
    // An activity of the app's own, which a node called through Temporal's API.
    if (format === undefined || node === undefined) return NOTHING;
    if (request) this.requests.set(request.id, request);
    if (type === ACTIVITY.model && model) {
      this.modelCalls.set(eventId, { call, node, model });
      return this.recorded(journal, { type: 'model', phase: 'started', call, node, model });
    }
    if (type.includes('.')) return this.recorded(journal);
    this.toolCalls.set(eventId, { call, node, tool: type });
    return this.recorded(journal, { type: 'tool', phase: 'started', call, node, tool: type, args: decodeValue(args) });
  }

  private ended(scheduled: number, outcome: Outcome): Reading {
    const [call, tool] = [this.modelCalls.get(scheduled), this.toolCalls.get(scheduled)];
    this.modelCalls.delete(scheduled);
    this.toolCalls.delete(scheduled);
    if (!call) return tool ? only(toolEnded(tool, outcome)) : NOTHING;
    const result = modelResult(outcome);
    const settled = { scheduled, call, text: result.ok ? result.value.text : '' };
    return { ...only({ type: 'model', phase: 'ended', ...call, result }), settled };
  }

  private async outcome(
    call: CallName,
    result: temporal.api.common.v1.IPayloads | null | undefined,
    failure: temporal.api.failure.v1.IFailure | null | undefined,
  ): Promise<Outcome> {
    if (failure) return { error: await this.source.decodeFailure(failure, call) };
    return { output: await this.source.decode(result?.payloads?.[0], call) };
  }

  /** A local tool's call is one event, written when it has ended. */
  private async localCall(marker: temporal.api.history.v1.IMarkerRecordedEventAttributes): Promise<Reading> {
    const local = localActivityOf(marker);
    if (!local || local.retried) return NOTHING;
    const { details, failure } = marker;
    const {
      key: call,
      node,
      journal,
      args,
    } = (await this.source.decode<AnyInput>(details?.input?.payloads?.[0], local)) ?? {};
    if (call === undefined || node === undefined) return NOTHING;
    const tool = local.type;
    return this.recorded(
      journal,
      { type: 'tool', phase: 'started', call, node, tool, args: decodeValue(args) },
      toolEnded({ call, node, tool }, await this.outcome(local, details?.result, failure)),
    );
  }
}
