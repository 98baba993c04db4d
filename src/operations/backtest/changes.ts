// How the two sides of a case differ. What one side did after the other was cut short is not known to differ.
import type { Json } from '../../core/json.js';
import { toJsonText } from '../../core/text.js';
import { hashArguments } from '../../format/ledger.js';
import type { BacktestCall, BacktestCase, BacktestRequest, BacktestRun, WriteChange } from './report.js';
import type { Side, Timing } from './sides.js';

type Effect = { tool: string; node: string; args: unknown; needsApproval?: true };

/** Equal for values that a JSON report shows alike, in whatever order their fields come. */
export function digest(value: unknown): string {
  return hashArguments(JSON.parse(toJsonText(value)) as Json);
}

function effectsOf({ calls }: BacktestRun): Effect[] {
  return calls.flatMap(({ kind, name, node, args }) => {
    if (kind === 'model' || kind === 'read') return [];
    return [{ tool: { write: name, undo: `${name}.undo`, publish: `publish ${name}` }[kind], node, args }];
  });
}

/** Those of `some` that `others` lack, each counted as often as it occurs. */
function lacking<T>(some: readonly T[], others: readonly T[], keyOf: (item: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return some.filter((item) => {
    const key = keyOf(item);
    counts.set(key, (counts.get(key) ?? 0) - 1);
    return (counts.get(key) ?? 0) < 0;
  });
}

function changedWrites(
  before: BacktestRun,
  after: BacktestRun,
  open: BacktestRequest[],
  isCut: boolean,
): WriteChange[] {
  const [earlier, later] = [effectsOf(before), effectsOf(after)];
  const keyOf = ({ tool, args }: Effect): string => digest([tool, args]);
  const gone = lacking(earlier, later, keyOf);
  const held = open.flatMap(({ tool, node, args }): Effect[] =>
    tool ? [{ tool, node, args, needsApproval: true }] : [],
  );
  const changes = [...lacking(later, earlier, keyOf), ...held].map(({ args, ...call }): WriteChange => {
    const ofTool = gone.filter(({ tool }) => tool === call.tool);
    const was = ofTool.find(({ node }) => node === call.node) ?? ofTool[0];
    if (was) gone.splice(gone.indexOf(was), 1);
    return { ...call, ...(was && { before: { args: was.args } }), after: { args } };
  });
  return isCut ? changes : [...changes, ...gone.map(({ args, ...call }) => ({ ...call, before: { args } }))];
}

/** The writes that now come before one that they had waited for. Calls that run side by side have no order to lose. */
function movedWrites(before: Side, after: Side): WriteChange[] {
  const recorded = new Map<string, (Timing & { index: number })[]>();
  for (const [index, [{ name, args }, timing]] of [...(before.timings ?? [])].entries()) {
    const key = digest([name, args]);
    recorded.set(key, [...(recorded.get(key) ?? []), { ...timing, index }]);
  }
  /** By lane, the write so far that came last in the record. */
  const latest = new Map<string, { call: BacktestCall; index: number; startedAt: number }>();
  const moved = new Map<BacktestCall, string>();
  for (const [call, { lane }] of after.timings ?? []) {
    const was = recorded.get(digest([call.name, call.args]))?.shift();
    if (!was) continue;
    const ahead = latest.get(lane);
    if (!ahead || ahead.index < was.index) latest.set(lane, { call, ...was });
    else if ((was.endedAt ?? Infinity) <= ahead.startedAt && !moved.has(ahead.call)) moved.set(ahead.call, call.name);
  }
  return [...moved].map(([{ name, node, args }, overtakes]) => ({
    tool: name,
    node,
    before: { args },
    after: { args },
    overtakes,
  }));
}

function requestKey({ tool, args, question }: BacktestRequest): string {
  return digest([tool, args, question]);
}

/** A question in other words is a new request, and stands for the old one. */
function droppedRequests(before: BacktestRun, after: BacktestRun): BacktestRequest[] {
  const gone = lacking(before.requests, after.requests, requestKey);
  const added = lacking(after.requests, before.requests, requestKey);
  return lacking(gone, added, ({ tool }) => tool ?? '').map((request) => ({ ...request, dropped: true }));
}

/** Whether each side may have more than is known of it. */
interface Cuts {
  before: boolean;
  after: boolean;
}

function differs(cuts: Cuts, before: readonly string[] = [], after: readonly string[] = []): boolean {
  if (before.some((item, index) => index < after.length && item !== after[index])) return true;
  return before.length < after.length ? !cuts.before : before.length > after.length && !cuts.after;
}

function pathDiffers(before: Side, after: Side, cuts: Cuts): boolean {
  if (before.hasGaps) return false;
  const [earlier, later] = [before.order, after.order];
  // A baseline has its path alone.
  if (!earlier || !later)
    return !cuts.after && digest(before.run.path.toSorted()) !== digest(after.run.path.toSorted());
  return [...earlier.keys(), ...later.keys()].some((visit) => differs(cuts, earlier.get(visit), later.get(visit)));
}

export function changesBetween(before: Side, after: Side, newRequests: BacktestRequest[]): BacktestCase['changes'] {
  // With no history every request is new, though a baseline may have had it.
  const requests = before.order ? newRequests : lacking(newRequests, before.run.requests, requestKey);
  const open = requests.filter(({ action }) => !action);
  const cuts = { before: before.run.ending === 'waiting', after: after.run.ending === 'offRecord' || open.length > 0 };
  const endOf = ({ ending, output, error }: BacktestRun): string => digest([ending, output, error?.code]);
  const writes = changedWrites(before.run, after.run, open, cuts.after);
  return {
    // Once a write has come or gone, there is no telling which of two alike has moved.
    writes: writes.length > 0 ? writes : movedWrites(before, after),
    output:
      (!cuts.after && endOf(before.run) !== endOf(after.run)) || differs(cuts, before.run.replies, after.run.replies),
    path: pathDiffers(before, after, cuts),
    requests: cuts.after ? requests : [...requests, ...droppedRequests(before.run, after.run)],
  };
}
