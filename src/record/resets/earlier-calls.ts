// What became of the calls in runs that a reset left behind, and which of those outcomes still stand.
import { hashJson } from '../../core/hash.js';
import type { ToolEffect } from '../../core/tool.js';
import type { ModelOutput, RequestInput, RequestOutput, RunRef, ToolInput, ToolOutput } from '../../format/calls.js';
import { ACTIVITY, HISTORIES_UNREADABLE } from '../../format/names.js';
import type { Decision } from '../../format/people.js';
import type { CallRecord, ResetRecord, RunRecord } from '../run-record.js';

/** `unknown`: it may have run, and left no result. `none`: it did not run, or nobody answered. */
export type Outcome = 'ok' | 'error' | 'unknown' | 'none';

/** A call without its payloads, so that all of a long run's fit in memory. */
export interface EarlierCall {
  readonly run: RunRef;
  readonly key: string;
  readonly id: string;
  readonly type: string;
  readonly node: string;
  readonly kind: 'model' | 'request' | ToolEffect;
  readonly outcome: Outcome;
  readonly argsHash?: string;
  readonly settledAt: number;
}

/** Failures that come before a tool's own code. */
const NEVER_EXECUTED = ['NotFoundError', HISTORIES_UNREADABLE];

export function kindOf({ type, input }: CallRecord): EarlierCall['kind'] | undefined {
  if (type === ACTIVITY.model) return 'model';
  if (type === ACTIVITY.request) return 'request';
  return (input as Partial<ToolInput>).effect;
}

/** What was decided about a request, in this run or before it. */
export function decisionOf(run: RunRecord, { input, end }: CallRecord): Decision | undefined {
  const { id } = (input as RequestInput).request;
  const output = end?.output as RequestOutput | undefined;
  const earlier = output?.ok ? output.value.earlier : undefined;
  const answer = run.answers.find((given) => given.answer.requestId === id)?.answer;
  if (!answer) return earlier;
  const { requestId: _requestId, ...decision } = answer;
  return earlier ?? decision;
}

function toolOutcome({ type, startedAt, end }: CallRecord): Outcome {
  if (!end) return 'unknown';
  if (startedAt === undefined || NEVER_EXECUTED.includes(end.failureType ?? '')) return 'none';
  const output = end.output as ToolOutput | undefined;
  if (!output) return 'unknown';
  if (output.standsFor || output.unapproved) return 'none';
  if (output.ok) return 'ok';
  const { code, message } = output.error;
  if (code === 'InvalidToolCall' && message.startsWith(`Invalid arguments for "${type}"`)) return 'none';
  return code === 'OutcomeUnknown' ? 'unknown' : 'error';
}

export function outcomeOf(run: RunRecord, call: CallRecord): Outcome {
  if (call.type === ACTIVITY.request) return decisionOf(run, call) ? 'ok' : 'none';
  if (call.type !== ACTIVITY.model) return toolOutcome(call);
  const output = call.end?.output as ModelOutput | undefined;
  return output && 'reply' in output ? 'ok' : 'none';
}

function settledAt(run: RunRecord, call: CallRecord): number {
  const id = (call.input as Partial<RequestInput>).request?.id;
  const answered = id === undefined ? undefined : run.answers.find(({ answer }) => answer.requestId === id);
  return (answered ?? call.end ?? run.end)?.at ?? Infinity;
}

/** The branch of a `parallel` that an id lies in. Within one, nodes run one after another. */
export function laneOf(id: string): string {
  return /^.*\[\d+\]#\d+/s.exec(id)?.[0] ?? '';
}

export class EarlierCalls {
  private readonly byKey = new Map<string, EarlierCall[]>();
  private readonly onceByTool = new Map<string, Set<string>>();
  private readonly resets = new Map<string, ResetRecord>();

  get size(): number {
    return this.byKey.size;
  }

  has(key: string): boolean {
    return this.byKey.has(key);
  }

  addResets(resets: readonly ResetRecord[]): void {
    for (const reset of resets) this.resets.set(`${reset.baseRunId} ${reset.at}`, reset);
  }

  add(run: RunRecord): void {
    this.addResets(run.resets);
    const ref = { workflowId: run.workflowId, runId: run.runId };
    for (const call of run.calls) {
      const { key, node = '', args } = call.input as Partial<ToolInput>;
      const kind = kindOf(call);
      if (!key || !kind) continue;
      const { id, type } = call;
      const argsHash = kind === 'once' ? hashJson(args) : undefined;
      const facts = { outcome: outcomeOf(run, call), settledAt: settledAt(run, call) };
      this.byKey.set(key, [
        ...(this.byKey.get(key) ?? []),
        { run: ref, key, id, type, node, kind, argsHash, ...facts },
      ]);
      const tool = JSON.stringify([run.workflowId, type]);
      if (kind === 'once') this.onceByTool.set(tool, (this.onceByTool.get(tool) ?? new Set()).add(key));
    }
  }

  /** A later reset asked for the call to be made again. A plain one does for any error that is safe to repeat. */
  private isVoid({ key, kind, outcome, settledAt }: EarlierCall): boolean {
    return [...this.resets.values()].some(({ at, note }) => {
      if (at < settledAt) return false;
      if (!note) return outcome === 'error' && kind !== 'once';
      return note.repeat?.includes(key) || (note.from !== undefined && ['model', 'read', 'request'].includes(kind));
    });
  }

  /** The outcome that a call with this key gets in the place of running. */
  standing(key: string): EarlierCall | undefined {
    const calls = (this.byKey.get(key) ?? [])
      .filter((call) => call.outcome !== 'none' && (call.outcome !== 'unknown' || call.kind === 'once'))
      .filter((call) => !this.isVoid(call))
      .sort((one, other) => other.settledAt - one.settledAt);
    return (
      calls.find(({ outcome }) => outcome === 'ok') ?? calls.find(({ outcome }) => outcome === 'error') ?? calls[0]
    );
  }

  /** Whether an answer that a reset may re-apply has been set aside. */
  isAskedAgain(key: string): boolean {
    return !this.standing(key) && (this.byKey.get(key) ?? []).some((call) => this.isVoid(call));
  }

  /** Whether a `resume` saw this `once` call in a run that the server has dropped since. */
  isLost(key: string): boolean {
    const notes = [...this.resets.values()].sort((one, other) => other.at - one.at).flatMap(({ note }) => note ?? []);
    return !this.byKey.has(key) && (notes[0]?.once?.includes(key) ?? false);
  }

  /** The calls of a `once` tool that may have taken effect in a workflow, oldest first. */
  onceCalls(workflowId: string, tool: string): EarlierCall[] {
    return [...(this.onceByTool.get(JSON.stringify([workflowId, tool])) ?? [])]
      .flatMap((key) => this.standing(key) ?? [])
      .sort((one, other) => one.settledAt - other.settledAt);
  }

  /** One call for each key: the one that stands, or else the latest. */
  all(): EarlierCall[] {
    return [...this.byKey].map(
      ([key, calls]) =>
        this.standing(key) ?? calls.reduce((latest, call) => (call.settledAt > latest.settledAt ? call : latest)),
    );
  }
}
