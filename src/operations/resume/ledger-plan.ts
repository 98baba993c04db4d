// What a resume means for the ledger: what a person has settled or allowed, and how far back the run must go for that.
import { AgentError, errorOf, unwrap, type Failure, type Result } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { RecallInput, ToolOutput } from '../../format/calls.js';
import {
  ANY_TOOL,
  gapEntry,
  holdsOthers,
  isClaimable,
  outcomeIn,
  storedSettlement,
  unsettleable,
  type Finding,
  type StoredEntry,
  type StoredSettlement,
} from '../../format/ledger.js';
import { toolNameOf } from '../../record/calls.js';
import type { CallRecord, Moment, Reset } from '../../record/facts.js';
import type { LedgerSurvey } from '../../record/ledger.js';
import type { Segment } from '../../record/segment.js';
import type { StoredRun } from '../../record/stored-run.js';
import type { Position } from '../../record/walk.js';
import type { PlannedCall, ResumeOptions } from './plan.js';
import { callsOf, earliestPoint, pointBefore, type PlacedCall, type ResetPoint } from './reset-point.js';

export type SettlementCheck = (tool: string, settlement: StoredSettlement) => Promise<Result<Finding>>;

export interface LedgerOrders {
  /** Entries whose calls run again, and entries that no longer hold other calls back. */
  again: string[];
  release: string[];
  settlements: NonNullable<Reset['settlements']>;
}

export function everyCall(run: StoredRun): PlacedCall[] {
  return [...callsOf(run), ...[...run.subAgents.values()].flatMap(everyCall)];
}

/** The entry that a call made or claimed, or in release 1 was refused for. */
export function entryOf({ input, end }: CallRecord): string | undefined {
  return (input as Partial<RecallInput>).claims ?? (end?.output as ToolOutput | undefined)?.standsFor ?? input.key;
}

/** The entries because of which a call was withheld. */
function holdersOf(call: CallRecord): readonly string[] {
  const output = call.end?.output as ToolOutput | undefined;
  if (output?.standsFor && outcomeIn(output, call.type) === 'notStarted') return [output.standsFor];
  return (call.input as Partial<RecallInput>).heldBy ?? [];
}

function allow(orders: LedgerOrders, name: string, run: StoredRun, entries: readonly StoredEntry[]): void {
  const calls = everyCall(run).map(({ call }) => call);
  const named = calls.filter(({ id }) => id === name);
  const byId = entries.filter(({ id }) => id === name || named.some((call) => entryOf(call) === id));
  const ofTool = entries.filter(({ tool }) => tool === name);
  const unsettled = ofTool.filter(({ doubt, status }) => doubt !== undefined || status === 'failed');
  const withheld = [...named, ...calls.filter((call) => toolNameOf(call) === name)];
  const holders = withheld.flatMap(holdersOf);
  // One who repeats a call that is in doubt has not said that every reworded payment may go through too.
  const isOnlyPurpose = unsettled.length === 0 && holders.length === 0;
  const done = entries.filter(
    ({ id, status, tool }) => status === 'done' && (holders.includes(id) || (isOnlyPurpose && tool === name)),
  );
  const inDoubt = entries.filter(({ id, doubt, tool }) => doubt && tool !== ANY_TOOL && holders.includes(id));

  const again = [...byId, ...unsettled, ...inDoubt];
  if (again.length + done.length === 0) {
    const known = entries.map(({ id, tool, status }) => `${id} (${tool}, ${status})`).slice(-20);
    throw new AgentError(
      'InvalidInput',
      `${preview(name)} is neither the id of an entry or its call, nor a tool that has one. The run's entries are: ${known.join(', ') || 'none'}.`,
    );
  }
  orders.again.push(...again.map(({ id }) => id));
  orders.release.push(...done.map(({ id }) => id));
}

/** Refuses, and changes nothing, if `repeat` or `settle` names what the ledger does not have. */
export async function ledgerOrders(
  run: StoredRun,
  survey: LedgerSurvey,
  { repeat = [], settle = {} }: Pick<ResumeOptions, 'repeat' | 'settle'>,
  check: SettlementCheck,
): Promise<LedgerOrders> {
  const entries = [...survey.entries.map(({ entry }) => entry), ...survey.gaps.map(gapEntry)];
  const orders: LedgerOrders = { again: [], release: [], settlements: {} };
  for (const name of repeat) allow(orders, name, run, entries);
  for (const [id, given] of Object.entries(settle)) {
    const entry = entries.find((one) => one.id === id);
    const problem = unsettleable(id, entry);
    if (problem || !entry) throw errorOf(problem as Failure);
    const settlement = unwrap(storedSettlement(given));
    orders.settlements[id] = { finding: unwrap(await check(entry.tool, settlement)), by: settlement.by };
  }
  return orders;
}

function pointAt({ segments }: StoredRun, position: Position | undefined): ResetPoint[] {
  const segment = segments.find(({ runId }) => runId === position?.runId);
  return segment && position ? [{ segment, task: position.task }] : [];
}

/** Before the calls that the orders give another result, and before those that were withheld because of their entries. */
export function pointsOfOrders(
  run: StoredRun,
  survey: LedgerSurvey,
  { again, release, settlements }: LedgerOrders,
): ResetPoint[] {
  const changed = new Set([...again, ...Object.keys(settlements)]);
  const lifted = new Set([...changed, ...release]);
  const withheld = everyCall(run).filter(({ call }) => holdersOf(call).some((id) => lifted.has(id)));
  return [
    ...survey.entries.flatMap(({ entry, position }) => (changed.has(entry.id) ? pointAt(run, position) : [])),
    ...withheld.flatMap((placed) => pointBefore(run, placed) ?? []),
  ];
}

/** A saga reserved a budget, failed at the payment, and released the budget. To go on at the payment would pay with none. */
export function beforeUndone(run: StoredRun, survey: LedgerSurvey, from: ResetPoint): ResetPoint {
  const undone = survey.entries.filter(({ entry }) => entry.status === 'undone' || entry.doubt === 'undoing');
  for (let point = from; ;) {
    const at = point.segment.tasks.find(({ eventId }) => eventId === point.task)?.at ?? 0;
    const undoneBeyond = undone.filter(({ undoneAt = Infinity }) => undoneAt > at);
    const earlier = earliestPoint(run, [point, ...undoneBeyond.flatMap(({ position }) => pointAt(run, position))]);
    if (earlier.segment === point.segment && earlier.task === point.task) return point;
    point = earlier;
  }
}

/** The segment that a reset at this point would begin as. */
export function segmentAfterReset(
  { segment, task }: ResetPoint,
  reset: Pick<Reset, 'note' | 'settlements' | 'repairs'>,
): Segment {
  const kept = <T extends Moment & { end?: Moment }>(items: readonly T[]): T[] =>
    items
      .filter(({ eventId }) => eventId < task)
      .map((item) => ((item.end?.eventId ?? 0) < task ? item : { ...item, end: undefined }));
  const made = { ...reset, eventId: task, at: Date.now(), baseRunId: segment.runId, newRunId: 'planned' };
  return {
    ...segment,
    runId: made.newRunId,
    calls: kept(segment.calls),
    children: kept(segment.children),
    resets: [...kept(segment.resets), made],
    end: undefined,
  };
}

export function refuseUnreadablePast({ entries }: LedgerSurvey): void {
  const gap = entries.find(({ entry }) => entry.tool === ANY_TOOL && holdsOthers(entry))?.entry;
  if (!gap) return;
  throw new AgentError(
    'InvalidHistory',
    `The run would go back to before ${gap.node}, which the server no longer has, and whatever that wrote could be written again. ` +
      `Go back less far. Or check what it did, and if nothing would be repeated, resume with --repeat ${gap.id}.`,
  );
}

export function actionFor(entry: StoredEntry): PlannedCall['action'] {
  if (entry.status === 'failed' && !isClaimable(entry)) return entry.result ? 'keepError' : 'run';
  if (!isClaimable(entry)) return 'run';
  if (!entry.doubt) return 'reuse';
  if (entry.effect === 'idempotent' && entry.doubt !== 'undoing') return 'run';
  return entry.doubt === 'threw' ? 'keepError' : 'unknown';
}
