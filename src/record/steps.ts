// A segment's own calls and waits as the steps of a recording.
import { failed, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { asUiText } from '../core/text.js';
import {
  resultIn,
  type ModelInput,
  type ModelOutput,
  type RecallInput,
  type RequestInput,
  type RequestOutput,
  type SettleInput,
  type ToolInput,
  type ToolOutput,
} from '../format/calls.js';
import { failureIn } from '../format/failures.js';
import { isWithin, pathOfVisit, visitOfCall } from '../format/ids.js';
import {
  asSubAgentsOwn,
  findingIn,
  hashArguments,
  outcomeIn,
  type Finding,
  type Outcome,
  type StoredEntry,
} from '../format/ledger.js';
import type { PublishInput, TakeInput, TakeOutput } from '../format/mailbox.js';
import type { ModelRequestReader } from '../format/model-request-reader.js';
import { ACTIVITY, DEADLINE_SUMMARY } from '../format/names.js';
import type { InboxMessage } from '../format/people.js';
import type { AgentStep, Cue, MessageStep, Step, StepOf } from '../format/recording.js';
import {
  decisionOf,
  kindOf,
  modelResult,
  readingsIn,
  requestEnding,
  toolNameOf,
  toolResult,
  writeOutcome,
} from './calls.js';
import type { CallRecord, ChildRecord, Issued, Moment } from './facts.js';
import { readerOf } from './model-requests.js';
import { restoredState } from './saved-state.js';
import type { Segment } from './segment.js';
import { usageOfCall } from './usage.js';

/** What the ledger says of a segment's writes. `complete`: no sub-agent's are missing. */
export interface KnownEntries {
  entries: readonly StoredEntry[];
  complete: boolean;
}

/** A step, and the event with which it began. */
type Placed = { eventId: number; step: Step };

function storedResult(call: CallRecord): Result<Json> | undefined {
  const output = call.end?.output as ToolOutput | undefined;
  if (!output) return toolResult(call) as Result<never> | undefined;
  return resultIn(output);
}

/** A call that was sent again has the same id with a suffix. */
function roundsOf(calls: readonly CallRecord[]): CallRecord[][] {
  const rounds = new Map<string, CallRecord[]>();
  for (const call of calls) {
    const id = call.id.replace(/(~\d+)?(~back)?$/, '');
    rounds.set(id, [...(rounds.get(id) ?? []), call]);
  }
  return [...rounds.values()];
}

class Steps {
  private readonly clocks: Map<number, number>;
  private reader: ModelRequestReader | undefined;

  constructor(
    private readonly segment: Segment,
    private readonly known: KnownEntries,
  ) {
    this.clocks = new Map(segment.tasks.map(({ eventId, clock }) => [eventId, clock]));
  }

  /** For what came with a task, or what the run did in it. */
  private during({ task }: Issued): Cue {
    return { at: this.clocks.get(task), order: 0 };
  }

  /** For what the next task saw. */
  private after({ eventId }: Moment): Cue {
    const { tasks } = this.segment;
    let [low, high] = [0, tasks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((tasks[middle]?.eventId ?? Infinity) > eventId) high = middle;
      else low = middle + 1;
    }
    return { at: tasks[low]?.clock, order: eventId };
  }

  private endOf(call: CallRecord): Cue | undefined {
    return call.end && (call.local ? { ...this.during(call), order: call.end.eventId } : this.after(call.end));
  }

  private waitsAt(node: string, topic?: string): boolean {
    const waiting = this.segment.memos.at(-1)?.memo.waiting ?? [];
    return waiting.some((wait) => wait.kind === 'message' && wait.node === node && wait.topic === topic);
  }

  ofCall(rounds: readonly CallRecord[]): Step | undefined {
    const [first, call] = [rounds[0], rounds.at(-1)] as [CallRecord, CallRecord];
    const { key = '', node = '' } = call.input;
    const base = { id: first.id.replace(/\?$/, ''), node, startedAt: this.during(first).at ?? first.at };
    // The run does not wait for such a call once it is cancelled.
    const ending = call.cancelled ? { cancelled: true as const } : { end: this.endOf(call) };
    const kind = kindOf(call);
    if (kind === 'model') return { ...base, key, ...this.model(call, ending) };
    if (kind === 'request') return { ...base, key, ...this.request(call) };
    if (call.type === ACTIVITY.take) return { ...base, ...this.event(rounds) };
    if (call.type === ACTIVITY.publish) {
      const { address, event } = call.input as PublishInput;
      return { ...base, kind: 'publish', address, event, end: call.end?.error ? undefined : this.endOf(call) };
    }
    if (!kind) return this.aboutEntry(base, call);
    const { args } = call.input as ToolInput;
    const tool = {
      ...base,
      key,
      tool: toolNameOf(call),
      args,
      hash: hashArguments(args),
      result: storedResult(call),
    };
    if (kind === 'read') return { ...tool, kind, ...ending };
    return { ...tool, kind: 'write', ...(call.type === ACTIVITY.recall ? this.recall(call) : this.write(call)) };
  }

  private model(call: CallRecord, ending: Pick<Step, 'end' | 'cancelled'>) {
    const { model, prompt, tools, params } = call.input as ModelInput;
    const output = call.end?.output as ModelOutput | undefined;
    this.reader ??= readerOf(this.segment);
    const asked = {
      kind: 'model',
      model,
      request: { prompt, tools, params },
      last: this.reader.lastOf(prompt.hash),
    } as const;
    if (output && 'stale' in output) return asked;
    if (output && !call.cancelled)
      return { ...asked, ...ending, result: { ok: true, value: output.reply } as const, lost: output.lost };
    return { ...asked, ...ending, result: modelResult(call) as Result<never> | undefined, lost: usageOfCall(call) };
  }

  private write(call: CallRecord): Partial<StepOf<'write'>> {
    const outcome = writeOutcome(this.segment, call);
    const output = call.end?.output as ToolOutput | undefined;
    // One that never began is made again.
    if (!outcome || outcome === 'outdated' || (outcome === 'notStarted' && !call.end)) return {};
    const key = output?.standsFor ?? output?.ran?.key ?? call.input.key;
    const wasLeft = call.cancelled && kindOf(call) === 'idempotent';
    const end = wasLeft ? this.during(call.cancelled as Issued) : (this.endOf(call) ?? { order: call.eventId });
    return { key, outcome, end };
  }

  private recall(call: CallRecord): Partial<StepOf<'write'>> {
    const { claims, result: given } = call.input as RecallInput;
    const result = storedResult(call) ?? given;
    const end = this.endOf(call) ?? { order: call.eventId };
    if (claims === undefined) return { withheld: true, result, end };
    const entry = this.known.entries.find(({ id }) => id === claims);
    const inDoubt: Outcome = entry?.doubt === 'threw' ? 'threw' : 'cutOff';
    const isFailed = !entry?.doubt && entry?.status === 'failed';
    const outcome = result?.ok ? 'done' : isFailed ? 'failed' : inDoubt;
    return { key: claims, ...(entry && { hash: entry.hash }), outcome, result, end };
  }

  private aboutEntry(base: Pick<Step, 'id' | 'node' | 'startedAt'>, call: CallRecord): Step | undefined {
    const { entry, tool, settlement } = call.input as Partial<SettleInput>;
    if (entry === undefined || tool === undefined) return undefined;
    const about = { ...base, entry, tool, end: this.endOf(call) };
    const result = storedResult(call);
    if (call.type === ACTIVITY.verify) return { ...about, kind: 'verify', finding: result && findingIn(result) };
    if (call.type === ACTIVITY.settle)
      return result?.ok
        ? { ...about, kind: 'settle', finding: result.value as Finding, by: settlement?.by }
        : undefined;
    const output = call.end?.output as ToolOutput | undefined;
    return {
      ...about,
      kind: 'undo',
      report: result && { outcome: output ? outcomeIn(output, tool) : 'cutOff', result },
    };
  }

  private request(call: CallRecord): Omit<StepOf<'question'>, 'id' | 'node' | 'startedAt' | 'key'> {
    const { request } = call.input as RequestInput;
    const asked = { kind: request.kind, request };
    const cue = this.endOf(call);
    if (call.cancelled) return { ...asked, cancelled: true };
    if (!cue) return asked;
    const output = (call.end?.output ?? failed('ToolFailed', failureIn(call.end?.error).message)) as RequestOutput;
    const opened = { ...cue, needed: output.ok ? ({ ok: true, value: output.value.needed } as const) : output };
    if (!output.ok || !output.value.needed) return { ...asked, opened, end: cue };

    const ending = requestEnding(this.segment, call);
    const outcome = ending?.outcome;
    const end = ending ? this.during(ending) : { order: cue.order };
    const decision = decisionOf(this.segment, call);
    if (decision) return { ...asked, opened, decision, end };
    if (outcome === 'timedOut') return { ...asked, opened, timedOut: true, end };
    return { ...asked, opened, ...(outcome === 'withdrawn' && { cancelled: true }) };
  }

  private event(rounds: readonly CallRecord[]): Omit<StepOf<'event'>, 'id' | 'node' | 'startedAt'> {
    const call = rounds.at(-1) as CallRecord;
    const { address, node, take } = call.input as TakeInput;
    const outputs = rounds.map(({ end }) => end?.output as TakeOutput | undefined);
    const { event, timedOut } = outputs.at(-1) ?? {};
    if (take?.givesBack) return { kind: 'event', address, cancelled: true };
    const asked = { kind: 'event', address, turn: outputs.findLast((one) => one?.event)?.event?.turn } as const;
    if (event ?? timedOut)
      return { ...asked, event: event && { id: event.id, value: event.value }, end: this.endOf(call) };
    return { ...asked, ...(call.end && !this.waitsAt(node, address.topic) && { cancelled: true }) };
  }

  /** Only a sleep's timer has a node's path for its summary. */
  sleeps(): Placed[] {
    const { journal, timers } = this.segment;
    const paths = new Set(journal.flatMap(({ entry }) => (entry.type === 'node' ? [pathOfVisit(entry.visit)] : [])));
    const bySummary = new Map([...paths].map((path) => [asUiText(path), path]));
    return timers.flatMap((timer) => {
      const { eventId, summary, durationMs, end } = timer;
      if (summary === undefined || summary === DEADLINE_SUMMARY) return [];
      const startedAt = this.during(timer).at ?? timer.at;
      const node = bySummary.get(summary) ?? summary.replace(/\\(.)/g, '$1');
      const ending = end && (end.fired ? { end: this.after(end) } : { cancelled: true as const });
      return [{ eventId, step: { kind: 'sleep', id: '', node, startedAt, endsAt: startedAt + durationMs, ...ending } }];
    });
  }

  messages(inbox: readonly InboxMessage[]): Placed[] {
    const waits: { eventId: number; step: MessageStep }[] = [];
    for (const noted of this.segment.journal) {
      const { entry, eventId } = noted;
      if (entry.again) continue;
      if (entry.type === 'listening') {
        const startedAt = this.during(noted).at ?? noted.at;
        waits.push({ eventId, step: { kind: 'message', id: '', node: entry.node, startedAt, timedOut: true } });
      }
      if (entry.type !== 'message') continue;
      const isWaiting = ({ step }: { step: MessageStep }): boolean =>
        !step.end && step.node === pathOfVisit(entry.visit);
      const step = (waits.findLast(isWaiting) ?? waits.findLast((wait) => !wait.step.end))?.step;
      if (!step) continue;
      const message = inbox.find(({ id }) => id === entry.messageId);
      Object.assign(step, { id: entry.visit, message, end: this.during(noted), timedOut: undefined });
    }
    for (const [node, { step }] of new Map(waits.map((wait) => [wait.step.node, wait])))
      if (this.waitsAt(node)) step.timedOut = undefined;
    return waits;
  }

  interrupts(): Placed[] {
    return this.segment.interrupts.map((moment) => ({
      eventId: moment.eventId,
      step: { kind: 'interrupt', id: '', node: '', startedAt: moment.at, end: this.during(moment) },
    }));
  }

  /** Those whose visits the run has entered. */
  edits(): Placed[] {
    const { segment } = this;
    const read = readingsIn(segment).flatMap(({ reading }) => reading.edits ?? []);
    const given = [
      ...(segment.options.parent?.ledger?.edits ?? []),
      ...(restoredState(segment)?.ledger?.edits ?? []),
      ...read,
    ];
    return [...new Map(given.map((edit) => [`${edit.visit} ${edit.key}`, edit])).values()].flatMap(
      ({ visit, key, value }) => {
        const entered = segment.journal.find(
          ({ entry }) => entry.type === 'node' && entry.visit === visit && !entry.again,
        );
        if (!entered) return [];
        const step = { id: visit, node: pathOfVisit(visit), startedAt: entered.at, end: this.during(entered) };
        return [{ eventId: entered.eventId, step: { ...step, kind: 'edit', name: key, value } as const }];
      },
    );
  }

  subAgent(child: ChildRecord): AgentStep | undefined {
    const { workflowId, agent, input, parent, end } = child;
    const started = this.segment.journal.find(({ entry }) => entry.type === 'child' && entry.workflowId === workflowId);
    if (started?.entry.type !== 'child' || !parent) return undefined;
    const id = started.entry.visit;
    const visit = visitOfCall(id);
    const node = pathOfVisit(visit);
    const step: AgentStep = {
      ...{ kind: 'agent', id, node, startedAt: this.during(child).at ?? child.at, agent, workflowId },
      ...{ scope: parent.scope, budget: parent.budget, hash: hashArguments(input) },
    };
    if (!end) return step;
    const own = this.known.entries.filter((entry) => entry.visit !== visit && isWithin(entry.visit, visit));
    const entries = end.entries ?? own.map((entry) => asSubAgentsOwn(entry, { node, visit }));
    const usage = end.usage ?? readingsIn(this.segment).find((read) => read.child === workflowId)?.reading.usage;
    const complete = end.entries !== undefined || this.known.complete;
    return { ...step, end: this.after(end), result: end.result, usage, ledger: { entries, complete } };
  }
}

/** In the order in which they began. `inbox` has every message that the segment could take. */
export function ownSteps(segment: Segment, known: KnownEntries, inbox: readonly InboxMessage[]): Step[] {
  const steps = new Steps(segment, known);
  const placed = [
    ...roundsOf(segment.calls).map((rounds) => ({ eventId: rounds[0]?.eventId ?? 0, step: steps.ofCall(rounds) })),
    ...segment.children.map((child) => ({ eventId: child.eventId, step: steps.subAgent(child) })),
    ...steps.sleeps(),
    ...steps.messages(inbox),
    ...steps.interrupts(),
    ...steps.edits(),
  ];
  return placed.sort((one, other) => one.eventId - other.eventId).flatMap(({ step }) => step ?? []);
}
