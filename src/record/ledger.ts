// A run's ledger, from its histories alone. Each history tells of changes to entries, and they are applied in order of time.
import type { Client } from '@temporalio/client';
import type { Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { resultIn, type RecallInput, type SettleInput, type ToolInput, type ToolOutput } from '../format/calls.js';
import { isWithin, visitOfCall } from '../format/ids.js';
import {
  applyFinding,
  applyOutcome,
  applyUndo,
  findingIn,
  gapEntry,
  hashArguments,
  outcomeIn,
  underParent,
  type Finding,
  type StoredEntry,
} from '../format/ledger.js';
import { ACTIVITY } from '../format/names.js';
import type { Step } from '../format/recording.js';
import type { StorageEdit } from '../format/repairs.js';
import { briefingOf, reenactedSteps, type Reenacted } from './briefing.js';
import { approverOf, isWrite, readingsIn, toolNameOf, writeOutcome } from './calls.js';
import type { CallRecord, Reset } from './facts.js';
import { unknownRun } from './histories.js';
import { restoredState } from './saved-state.js';
import { readSegment, serverStore, type Segment } from './segment.js';
import { refuseForeign } from './stored-run.js';
import {
  walkRun,
  type Found,
  type Gap,
  type Origin,
  type Position,
  type Report,
  type Sighting,
  type WalkOptions,
} from './walk.js';

/** An entry, with where the histories have it. Times are in milliseconds since 1970. */
export interface SurveyedEntry {
  entry: StoredEntry;
  /** The workflow whose state holds it now, if that is open. */
  holder: string;
  madeAt: number;
  /** When its tool was last called, in any history, and when the run as it stands now last came to it. */
  ranAt: number;
  reachedAt: number;
  /** No call of its tool is later, so this grows with every try. For a sub-agent that has ended, it is the time of its report. */
  triedAt: number;
  /** The task of the root that came to it, or that started the sub-agent which did. */
  position?: Position;
  /** When the run as it stands now last tried to undo it. */
  undoneAt?: number;
}

export interface LedgerSurvey {
  /** Oldest first. A part of the past that was left behind and cannot be read is an entry too. */
  entries: SurveyedEntry[];
  /** Parts of the run as it stands now that cannot be read, so that their entries may be missing. */
  gaps: string[];
  open: Sighting[];
  /** Who started each sub-agent that was read, by workflow id. */
  parents: ReadonlyMap<string, string>;
  /** Those that hold since the latest resume. Absent if the histories that were read have no resume. */
  edits?: StorageEdit[];
}

const NEVER = -1;

class Survey {
  readonly open: Sighting[] = [];
  readonly gaps: Gap[] = [];
  edits: StorageEdit[] | undefined;
  private readonly entries = new Map<string, SurveyedEntry>();
  private readonly changes: { at: number; apply: () => void }[] = [];
  /** When the root (''), or the sub-agent at a visit, last read its past. It holds what was left behind before that. */
  private readonly lastReadings = new Map<string, number>();
  /** Of the calls in the run as it stands now. */
  private readonly keys = new Set<string>();

  readonly parents = new Map<string, string>();

  constructor(private readonly rootId: string) {}

  add(found: Found): void {
    if ('segment' in found) this.addSegment(found);
    else if ('entries' in found) this.addReport(found);
    else this.gaps.push(found);
  }

  private at(at: number, apply: () => void): void {
    this.changes.push({ at, apply });
  }

  /** Changes an entry at a time, if it is known by then. */
  private change(at: number, id: string | undefined, apply: (known: SurveyedEntry) => void): void {
    this.at(at, () => {
      const known = this.entries.get(id ?? '');
      if (known) apply(known);
    });
  }

  private obtain(entry: StoredEntry, madeAt: number): SurveyedEntry {
    const times = { madeAt, triedAt: madeAt, ranAt: NEVER, reachedAt: NEVER };
    const known = this.entries.get(entry.id) ?? { entry, holder: this.rootId, ...times };
    this.entries.set(entry.id, known);
    return known;
  }

  /** Takes an entry as some run held it. What that run had trimmed is kept from before. */
  private take(given: StoredEntry, at: number, origin: Origin | undefined): SurveyedEntry {
    const entry = origin ? underParent(given, origin) : given;
    const known = this.obtain(entry, at);
    const { args, result, source, status } = known.entry;
    const keptResult = entry.status === status && status !== 'failed' ? result : undefined;
    known.entry = {
      ...entry,
      args: entry.args ?? args,
      result: entry.result ?? keptResult,
      source: entry.source ?? source,
    };
    if (entry.outstanding) known.ranAt = Math.max(known.ranAt, 0);
    return known;
  }

  private addReport({ entries, at, live, origin, holder }: Report, place?: (id: string) => Position | undefined): void {
    this.at(at, () => {
      for (const entry of entries) {
        const known = this.take(entry, at, origin);
        if (entry.outstanding) continue;
        known.ranAt = Math.max(known.ranAt, 0);
        known.triedAt = Math.max(known.triedAt, at);
        if (!live) continue;
        Object.assign(known, {
          reachedAt: at,
          holder,
          position: origin?.position ?? place?.(entry.id) ?? known.position,
        });
        if (entry.status === 'undone' || entry.doubt === 'undoing') known.undoneAt = at;
      }
    });
  }

  /** A migrated segment comes to the writes of its recording, but for those that an operator has left outstanding. */
  private addMigrated({ segment, live, origin }: Sighting): void {
    const { migration, at = 0 } = briefingOf(segment) ?? {};
    if (!migration) return;
    const { steps, state } = migration.recording;
    const reenacted = reenactedSteps(segment);
    const keysOf = (some: readonly Step[]): string[] =>
      some.flatMap((step) => (step.kind === 'write' ? [step.key] : []));
    const left = new Set(keysOf(steps));
    for (const key of keysOf(reenacted.map(({ step }) => step))) left.delete(key);
    const entries = migration.recording.entries.filter(({ id }) => !left.has(id));
    if (!origin) this.at(at, () => this.moveEdits(reenacted));
    const carried = new Set(state?.ledger?.entries.map(({ id }) => id));
    const position = { runId: segment.runId, task: segment.tasks[0]?.eventId ?? 0 };
    const place = (id: string): Position | undefined => (carried.has(id) ? undefined : position);
    this.addReport({ entries, at, live, origin, holder: segment.workflowId }, place);
  }

  /** A value that a person has set follows its node, or the node that runs its sub-agent, to its new name. */
  private moveEdits(reenacted: readonly Reenacted[]): void {
    const moves = reenacted.flatMap(({ step, formerId }) =>
      formerId && (step.kind === 'edit' || step.kind === 'agent') ? [{ step, from: visitOfCall(formerId) }] : [],
    );
    this.edits &&= this.edits.map((edit) => {
      const move = moves.find(({ step, from }) =>
        step.kind === 'edit' ? edit.visit === from : isWithin(edit.visit, from),
      );
      return move ? { ...edit, visit: visitOfCall(move.step.id) + edit.visit.slice(move.from.length) } : edit;
    });
  }

  private addSegment(sighting: Sighting): void {
    const { segment, live, origin, isFirst } = sighting;
    if (!segment.end) this.open.push(sighting);
    if (origin && segment.parentId) this.parents.set(segment.workflowId, segment.parentId);
    const carried = isFirst ? restoredState(segment)?.ledger?.entries : undefined;
    if (carried) this.addReport({ entries: carried, at: segment.startedAt, live, origin, holder: segment.workflowId });
    this.addMigrated(sighting);

    for (const { child, reading, at } of readingsIn(segment)) {
      if (child !== undefined) continue;
      const reader = origin?.visit ?? '';
      this.lastReadings.set(reader, Math.max(this.lastReadings.get(reader) ?? 0, at));
      // An entry with no visit is another workflow's, and is read there.
      const own = reading.entries.filter(({ visit }) => visit !== '');
      this.at(at, () => own.forEach((entry) => this.take(entry, at, origin)));
    }
    for (const reset of segment.resets) this.at(reset.at, () => this.goBack(reset));
    if (segment.attempt > 1) this.at(segment.startedAt, () => this.goBack({}));
    for (const call of segment.calls) {
      if (call.type === ACTIVITY.recall) this.addClaim(sighting, call);
      else if (isWrite(call)) this.addWrite(sighting, call);
      else this.addAfterword(sighting, call);
    }
  }

  /** The entry that a call would make, and a function that marks an entry as come to by that call. */
  private placed(
    { segment, live, origin }: Sighting,
    call: CallRecord,
  ): { made: StoredEntry; reach: (known: SurveyedEntry) => void } {
    const { key, args, effect, node } = call.input as ToolInput;
    const own: StoredEntry = {
      id: key,
      tool: toolNameOf(call),
      effect: effect as StoredEntry['effect'],
      node,
      visit: visitOfCall(call.id),
      hash: hashArguments(args),
      status: 'pending',
      args,
      approvedBy: approverOf(segment, call),
    };
    const made = origin ? underParent(own, origin) : own;
    const reached = {
      reachedAt: call.at,
      holder: segment.workflowId,
      position: origin?.position ?? { runId: segment.runId, task: call.task },
    };
    const reach = (known: SurveyedEntry): void => {
      // A saga repeats a call to learn its result, and that is not where it was made.
      const place = call.input.cleanUp && known.entry !== made ? {} : { node: made.node, visit: made.visit };
      known.entry = { ...known.entry, ...place, released: undefined, left: undefined };
      if (live)
        Object.assign(known, reached, {
          position: call.input.cleanUp ? (known.position ?? reached.position) : reached.position,
        });
    };
    return { made, reach };
  }

  private addClaim(sighting: Sighting, call: CallRecord): void {
    const { claims } = call.input as RecallInput;
    const { made, reach } = this.placed(sighting, call);
    this.change(call.at, claims, (known) => {
      if (made.hash === known.entry.hash) known.entry.args ??= made.args;
      reach(known);
    });
  }

  private addWrite(sighting: Sighting, call: CallRecord): void {
    const { segment } = sighting;
    const output = call.end?.output as ToolOutput | undefined;
    const outcome = writeOutcome(segment, call);
    if (outcome === 'outdated' || (output?.reused && outcome === 'notStarted')) return;
    const { made, reach } = this.placed(sighting, call);
    const result = output && resultIn(output);
    const source = { workflowId: segment.workflowId, runId: segment.runId };
    // Release 1 answered from the histories itself, and named the entry if the call had moved.
    made.id = output?.standsFor ?? made.id;
    if (sighting.live) this.keys.add(made.id);

    this.at(call.end?.at ?? call.at, () => {
      const known = this.obtain(made, call.at);
      const isNew = known.entry === made;
      reach(known);
      if (output?.reused && !isNew) return;
      known.ranAt = Math.max(known.ranAt, call.at);
      known.triedAt = Math.max(known.triedAt, call.at);
      const { entry } = known;
      if (entry.status === 'done' || entry.status === 'undone') return;
      Object.assign(entry, {
        source,
        approvedBy: made.approvedBy ?? entry.approvedBy,
        settled: undefined,
        mayRetry: undefined,
      });
      if (outcome) applyOutcome(entry, outcome, result);
      else entry.status = 'pending';
    });
  }

  /** What `verify`, `undo` or a person made of an entry. */
  private addAfterword({ segment, live }: Sighting, { type, input, end, at }: CallRecord): void {
    const { entry: id, tool, settlement } = input as Partial<SettleInput>;
    const output = end?.output as Result<Json> | undefined;
    if (type === ACTIVITY.undo && (end ?? segment.end)) {
      this.change(end?.at ?? at, id, (known) => {
        if (known.entry.status !== 'undone') applyUndo(known.entry, output ? outcomeIn(output, tool ?? '') : 'cutOff');
        if (live && end) known.undoneAt = end.at;
      });
    }
    if (!end || !output?.ok || !output.value) return;
    if (type === ACTIVITY.verify) {
      this.change(end.at, id, ({ entry }) => {
        if (entry.doubt) applyFinding(entry, findingIn(output) as Finding);
      });
    }
    if (type === ACTIVITY.settle) {
      this.change(end.at, id, (known) => {
        this.settle(known.entry, output.value as Finding, settlement?.by);
        if (live && known.entry.status === 'undone') known.undoneAt = end.at;
      });
    }
  }

  /** A history and its reset share their start, so the same settlement may come twice. The second would release the entry. */
  private settle(entry: StoredEntry, finding: Finding, by: string | undefined): void {
    if (entry.doubt || !entry.settled || 'undone' in finding) applyFinding(entry, finding, { by });
  }

  /** What a reset or a retry means for the entries so far. Only `resume` leaves a note. */
  private goBack({ note, settlements = {}, repairs }: Partial<Reset>): void {
    if (note && !note.migration) this.edits = repairs?.edits ?? [];
    const repeat = new Set(note?.repeat);
    const again = new Set(note?.again);
    const release = new Set(note?.release);
    for (const { key, value, by } of repairs?.results ?? []) {
      // Unlike a settlement, it never releases the entry: a call with other arguments may still be the same payment.
      const known = this.entries.get(key);
      const done = { status: 'done', result: { ok: true, value }, settled: { by } } as const;
      if (known) known.entry = { ...known.entry, ...done, doubt: undefined, source: undefined, mayRetry: undefined };
    }
    for (const { entry } of this.entries.values()) {
      const settled = settlements[entry.id];
      if (settled) this.settle(entry, settled.finding, settled.by);
      if (release.has(entry.id)) entry.released = true;
      // In release 1, a `once` call was among those to repeat only if a person had asked for that.
      if (again.has(entry.id) || (note?.format === 1 && entry.effect === 'once' && repeat.has(entry.id))) {
        if (entry.status === 'done') entry.repeated = true;
        else if (entry.status !== 'undone')
          Object.assign(entry, { status: 'failed', doubt: undefined, result: undefined });
      }
      if (entry.status !== 'failed') continue;
      if (entry.doubt && note) entry.mayRetry = true;
      const keepsError = note && note.from === undefined && !repeat.has(entry.id);
      if (!entry.doubt && !keepsError) entry.result = undefined;
    }
  }

  private isCovered({ at, reset, origin }: Gap): boolean {
    if (['', origin?.visit ?? ''].some((reader) => at < (this.lastReadings.get(reader) ?? 0))) return true;
    // Release 1 noted the keys of the `once` calls that it left behind.
    const noted = reset?.note?.format === 1 ? (reset.note.once ?? []) : undefined;
    return noted !== undefined && noted.every((key) => this.keys.has(key));
  }

  finish(): SurveyedEntry[] {
    for (const gap of this.gaps)
      if (!gap.live && !this.isCovered(gap)) this.obtain(gapEntry(gap.what), gap.at).ranAt = 0;
    for (const { apply } of this.changes.sort((one, other) => one.at - other.at)) apply();
    const entries = [...this.entries.values()].sort((one, other) => one.madeAt - other.madeAt);
    for (const { entry, ranAt, reachedAt } of entries) entry.outstanding = reachedAt < ranAt || undefined;
    return entries;
  }
}

export async function surveyLedger(
  client: Client | undefined,
  tip: Segment,
  options: WalkOptions = {},
): Promise<LedgerSurvey> {
  const survey = new Survey(tip.workflowId);
  for await (const found of walkRun(client, tip, { ...options, useReports: true })) survey.add(found);
  const gaps = survey.gaps.filter(({ live }) => live).map(({ what }) => what);
  const entries = survey.finish();
  return { entries, gaps, open: survey.open, parents: survey.parents, edits: survey.edits };
}

/** The whole ledger of the run with this id. It needs no worker. */
export async function readLedger(client: Client, workflowId: string): Promise<LedgerSurvey & { tip: Segment }> {
  const tip = await readSegment(serverStore(client), { workflowId });
  if (!tip) throw unknownRun(workflowId);
  refuseForeign(tip);
  return { ...(await surveyLedger(client, tip)), tip };
}
