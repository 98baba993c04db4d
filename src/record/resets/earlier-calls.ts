// What became of the calls in runs that a reset left behind, and which of those outcomes still stand.
import { hashJson } from '../../core/hash.js';
import type { RequestInput, SegmentRef, ToolInput } from '../../format/calls.js';
import { kindOf, outcomeOf, type CallKind, type Outcome } from '../calls.js';
import type { CallRecord } from '../facts.js';
import type { Segment } from '../segment.js';

/** A call without its payloads, so that all of a long run's fit in memory. */
export interface EarlierCall {
  readonly segment: SegmentRef;
  readonly key: string;
  readonly id: string;
  readonly type: string;
  readonly node: string;
  readonly kind: CallKind;
  readonly outcome: Outcome;
  readonly argsHash?: string;
  readonly settledAt: number;
}

function settledAt(segment: Segment, call: CallRecord): number {
  const id = (call.input as Partial<RequestInput>).request?.id;
  const answered = id === undefined ? undefined : segment.answers.find(({ answer }) => answer.requestId === id);
  return (answered ?? call.end ?? segment.end)?.at ?? Infinity;
}

type RecordedReset = Pick<Segment['resets'][number], 'at' | 'baseRunId' | 'note'>;

export class EarlierCalls {
  private readonly byKey = new Map<string, EarlierCall[]>();
  private readonly onceByTool = new Map<string, Set<string>>();
  private readonly resets = new Map<string, RecordedReset>();

  get size(): number {
    return this.byKey.size;
  }

  has(key: string): boolean {
    return this.byKey.has(key);
  }

  addResets(resets: readonly RecordedReset[]): void {
    for (const reset of resets) this.resets.set(`${reset.baseRunId} ${reset.at}`, reset);
  }

  add(segment: Segment): void {
    this.addResets(segment.resets);
    const ref = { workflowId: segment.workflowId, runId: segment.runId };
    for (const call of segment.calls) {
      const { key, node = '', args } = call.input as Partial<ToolInput>;
      const kind = kindOf(call);
      if (!key || !kind) continue;
      const { id, type } = call;
      const argsHash = kind === 'once' ? hashJson(args) : undefined;
      const facts = { outcome: outcomeOf(segment, call), settledAt: settledAt(segment, call) };
      this.byKey.set(key, [
        ...(this.byKey.get(key) ?? []),
        { segment: ref, key, id, type, node, kind, argsHash, ...facts },
      ]);
      const tool = JSON.stringify([segment.workflowId, type]);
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
