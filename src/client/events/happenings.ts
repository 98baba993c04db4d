// What the facts of one segment mean to a watcher.
import { isRecord } from '../../core/json.js';
import { decodeValue } from '../../core/values.js';
import type { InnerAudience, ModelInput, RequestInput, ToolInput } from '../../format/calls.js';
import { callOfRequest, pathOfVisit } from '../../format/ids.js';
import type { JournalEntry } from '../../format/journal.js';
import { BLOCKED_EVENT, UNBLOCKED_EVENT } from '../../format/names.js';
import { shownRequest, type HumanRequest, type InboxMessage } from '../../format/people.js';
import type { ModelId } from '../../prompt/messages.js';
import { blockedAfter } from '../../record/blockage.js';
import { isToolCall, kindOf, modelResult, toolNameOf, toolResult } from '../../record/calls.js';
import type { CallRecord, Ending, Fact } from '../../record/facts.js';
import type { Happening } from './run-event.js';

export interface OpenModelCall {
  call: string;
  node: string;
  model: ModelId;
  audience?: InnerAudience;
}

/** What one fact tells. `seq` marks what comes from the journal. */
export interface Reading {
  happenings: { happening: Happening; seq?: number }[];
  /** A model call that ended, by the id of the event that scheduled it. */
  settled?: { scheduled: number; call: OpenModelCall; text: string; reasoning?: string };
}

const NOTHING: Reading = { happenings: [] };

function only(...happenings: Happening[]): Reading {
  return { happenings: happenings.map((happening) => ({ happening })) };
}

/** Release 1 recorded no audience. Its compression nodes are known by name, and its structured requests by their form. */
function modelAudience({ audience, format, node, params }: ModelInput): InnerAudience | undefined {
  if (audience || format >= 2) return audience;
  const isStructured = isRecord(params) && params.responseFormat !== undefined;
  return isStructured || /(^|\/)(compress|nodeLLMCompressHistory)$/.test(node) ? 'server' : undefined;
}

function toolOf(call: CallRecord): { call: string; node: string; tool: string; audience?: InnerAudience } {
  const { node, audience } = call.input as ToolInput;
  return { call: call.id, node, tool: toolNameOf(call), ...(audience && { audience }) };
}

function toolStarted(call: CallRecord): Happening {
  return { type: 'tool', phase: 'started', ...toolOf(call), args: decodeValue((call.input as ToolInput).args) };
}

export function endHappening({ failure, output }: Ending): Happening {
  if (failure) return { type: 'end', status: 'failed', error: failure, node: failure.node };
  return { type: 'end', status: 'completed', output: decodeValue(output) };
}

export class Happenings {
  /** By the id of the event that scheduled each. */
  readonly modelCalls: Map<number, OpenModelCall> = new Map();
  /** The node of each sub-agent, by its workflow id. */
  readonly childNodes: Map<string, { node: string; forUser: boolean }> = new Map();
  /** The highest `seq` that has reached the history. */
  seq = 0;
  /** The reason of the last `blocked` happening, while it holds. */
  blocked: string | undefined;
  /** By their calls, since a deploy may reword a question, and the journal then has another id for it. */
  private readonly requests = new Map<string, HumanRequest>();
  private readonly messages = new Map<string, string>();

  /** `wantsEarlier`: whether to tell what a migrated run notes once more. */
  constructor(private readonly wantsEarlier: () => boolean = () => true) {}

  read(fact: Fact): Reading {
    switch (fact.type) {
      case 'started':
        this.seq = fact.options.continued?.seq ?? 0;
        for (const message of fact.options.continued?.inbox.messages ?? []) this.noteMessage(message);
        return NOTHING;
      case 'messageSent':
        this.noteMessage(fact.message);
        return NOTHING;
      case 'memo':
        return this.recorded(fact.memo.journal);
      case 'taskFailed':
      case 'taskCompleted':
        return this.blockedBy(blockedAfter(this.blocked, fact));
      case 'reset':
        return fact.reset.note?.migration === undefined ? only({ type: 'resumed' }) : NOTHING;
      case 'callScheduled':
        return fact.call.local ? NOTHING : this.scheduled(fact.call);
      case 'cancelling':
        return fact.call ? this.modelEnded(fact.call) : NOTHING;
      case 'callEnded':
        return kindOf(fact.call) === 'model' ? this.modelEnded(fact.call) : this.toolEnded(fact.call);
      default:
        return NOTHING;
    }
  }

  blockedBy(reason: string | undefined): Reading {
    if (reason === this.blocked) return NOTHING;
    this.blocked = reason;
    if (reason === undefined) return only({ type: 'custom', name: UNBLOCKED_EVENT, data: {} });
    return only({ type: 'custom', name: BLOCKED_EVENT, data: { reason } });
  }

  private noteMessage({ id, text }: InboxMessage): void {
    if (!this.messages.has(id)) this.messages.set(id, text);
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
    const happening = this.told(entry);
    return entry.again && !this.wantsEarlier() ? undefined : happening;
  }

  private told(entry: JournalEntry): Happening | undefined {
    const node = 'visit' in entry ? pathOfVisit(entry.visit) : undefined;
    switch (entry.type) {
      case 'node':
        return { type: 'node', node, visit: entry.visit };
      case 'caught':
        return { type: 'caught', node, error: entry.error };
      case 'child':
        this.childNodes.set(entry.workflowId, { node: pathOfVisit(entry.visit), forUser: entry.forUser === true });
        return { type: 'subAgent', node, workflowId: entry.workflowId };
      case 'asked': {
        const request = this.requests.get(callOfRequest(entry.requestId));
        return request && { type: 'request', node, request: shownRequest(request) };
      }
      case 'answered': {
        const { outcome, by, reason } = entry;
        const requestId = this.requests.get(callOfRequest(entry.requestId))?.id ?? entry.requestId;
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

  private scheduled(call: CallRecord): Reading {
    const { journal, request } = call.input as Partial<RequestInput>;
    if (request) this.requests.set(callOfRequest(request.id), request);
    if (isToolCall(call)) return this.recorded(journal, toolStarted(call));
    if (kindOf(call) !== 'model') return this.recorded(journal);
    const { node, model } = call.input as ModelInput;
    const audience = modelAudience(call.input as ModelInput);
    const open = { call: call.id, node, model, ...(audience && { audience }) };
    this.modelCalls.set(call.eventId, open);
    return this.recorded(journal, { type: 'model', phase: 'started', ...open });
  }

  private modelEnded(call: CallRecord): Reading {
    const open = this.modelCalls.get(call.eventId);
    const result = open && modelResult(call);
    if (!result) return NOTHING;
    this.modelCalls.delete(call.eventId);
    const { text, reasoning } = result.ok ? result.value : { text: '', reasoning: undefined };
    const settled = { scheduled: call.eventId, call: open, text, reasoning };
    return { ...only({ type: 'model', phase: 'ended', ...open, result }), settled };
  }

  private toolEnded(call: CallRecord): Reading {
    const result = isToolCall(call) && toolResult(call);
    if (!result) return NOTHING;
    const { journal } = call.input;
    const ended: Happening = { type: 'tool', phase: 'ended', ...toolOf(call), result };
    // A cursor counts the happenings of a history event, and those of a local call all belong to its last.
    return call.local ? this.recorded(journal, toolStarted(call), ended) : only(ended);
  }
}
