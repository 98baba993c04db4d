// What a person's repairs mean for a resume: which the ledger allows, which earlier ones still hold, and how far back the run must go.
import { AgentError, unwrap } from '../../core/failure.js';
import { withinSize } from '../../core/text.js';
import type { RecallInput } from '../../format/calls.js';
import { isWithin } from '../../format/ids.js';
import type { StoredEntry } from '../../format/ledger.js';
import { MAX_REPORT_BYTES } from '../../format/limits.js';
import type { Repairs, StorageEdit, SuppliedResult } from '../../format/repairs.js';
import { kindOf } from '../../record/calls.js';
import type { LedgerSurvey } from '../../record/ledger.js';
import type { StoredRun } from '../../record/stored-run.js';
import type { LedgerOrders } from './ledger-plan.js';
import {
  enteredVisits,
  pointBefore,
  pointOfEntry,
  sharesLane,
  type PlacedCall,
  type ResetPoint,
} from './reset-point.js';

/** The repairs of one resume, which fit their schemas. */
export interface CheckedRepairs {
  edits: StorageEdit[];
  results: { placed: PlacedCall; result: SuppliedResult }[];
}

export const NO_REPAIRS: CheckedRepairs = { edits: [], results: [] };

function whyNotReplaced(entry: StoredEntry | undefined, { again, settlements }: LedgerOrders): string | undefined {
  if (!entry) return 'the ledger has no entry for it';
  if (entry.status === 'undone' || entry.doubt === 'undoing') return 'a saga has undone it, or begun to';
  if (again.includes(entry.id) || Object.hasOwn(settlements, entry.id)) return '--repeat or --settle names it too';
  // With "declined" in the place of "paid", the graph would pay again, and the ledger would take that for a new payment.
  if (entry.status === 'done' && entry.result?.ok !== false)
    return 'it is done, and another result could make the run do it again. To correct what the run made of its result, use --set';
  return undefined;
}

/** Refuses a result for a write, unless that write has left the run without one. */
function refuseReplacedWrites({ results }: CheckedRepairs, { entries }: LedgerSurvey, orders: LedgerOrders): void {
  for (const { placed, result } of results) {
    if (['model', 'read'].includes(kindOf(placed.call) ?? '')) continue;
    const { heldBy } = placed.call.input as Partial<RecallInput>;
    const why = heldBy
      ? 'the ledger withheld it, so it has no entry. "polder ledger" shows those that hold it back'
      : whyNotReplaced(entries.find(({ entry }) => entry.id === result.key)?.entry, orders);
    if (why)
      throw new AgentError('InvalidInput', `The call of "${result.tool}" at ${result.node} takes no result: ${why}.`);
  }
}

/** What comes at or after a `from` is made afresh, so the edits there end. */
function editsBefore(run: StoredRun, edits: readonly StorageEdit[], from: readonly string[]): StorageEdit[] {
  const entered = enteredVisits(run).map(({ id }) => id);
  const fresh = from.flatMap((start) => entered.slice(entered.indexOf(start)).filter((id) => sharesLane(id, start)));
  return edits.filter(({ visit }) => !fresh.some((id) => isWithin(visit, id)));
}

/** What goes into the note, and the points before the visits and calls that are repaired now. */
export function plannedRepairs(
  run: StoredRun,
  checked: CheckedRepairs,
  { survey, orders, from }: { survey: LedgerSurvey; orders: LedgerOrders; from: readonly string[] },
): { repairs: Repairs; points: ResetPoint[] } {
  refuseReplacedWrites(checked, survey, orders);
  const earlier = editsBefore(run, survey.edits ?? [], from).filter(
    (old) => !checked.edits.some(({ visit, key }) => visit === old.visit && key === old.key),
  );
  const repairs = { edits: [...earlier, ...checked.edits], results: checked.results.map(({ result }) => result) };
  const what = 'What is set and supplied, with what earlier resumes have set,';
  unwrap(withinSize(repairs, MAX_REPORT_BYTES, what, 'Give shorter values.'));
  const entries = [...new Set(checked.edits.map(({ visit }) => visit))].map((visit) => {
    const point = pointOfEntry(run, visit);
    if (point) return point;
    const message = `The server no longer has the history in which the run entered ${visit}. Name a later node with --from.`;
    throw new AgentError('InvalidHistory', message);
  });
  return { repairs, points: [...entries, ...checked.results.flatMap(({ placed }) => pointBefore(run, placed) ?? [])] };
}

/** Without the edits that the run has stored before this point, and keeps. */
export function repairsBeyond(run: StoredRun, { edits, results }: Repairs, point: ResetPoint): Repairs {
  const isBeyond = ({ visit }: StorageEdit): boolean => {
    const { segment, task } = pointOfEntry(run, visit) ?? point;
    const later = run.segments.indexOf(segment) - run.segments.indexOf(point.segment);
    return later > 0 || (later === 0 && task >= point.task);
  };
  return { edits: edits.filter(isBeyond), results };
}
