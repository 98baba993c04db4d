// What a resume will do, worked out from the histories before anything is changed.
import type { Client } from '@temporalio/client';
import { toMilliseconds, type Duration } from '../../core/duration.js';
import { AgentError, type Failure } from '../../core/failure.js';
import type { Settlement } from '../../core/tool.js';
import type { Budget, Extension } from '../../core/usage.js';
import type { ExtensionInput, ResumeNote } from '../../format/calls.js';
import { ANY_TOOL } from '../../format/ledger.js';
import { FORMAT } from '../../format/names.js';
import { sealed } from '../../host/data-converter.js';
import { isEventTimeout, kindOf } from '../../record/calls.js';
import { limitReached } from '../../record/last-work.js';
import { surveyLedger } from '../../record/ledger.js';
import { ReusableCalls, type ReusableCall } from '../../record/reusable-calls.js';
import { readSegment, serverStore, type Segment } from '../../record/segment.js';
import { everySegment, type StoredRun } from '../../record/stored-run.js';
import { walkRun, type WalkOptions } from '../../record/walk.js';
import { shownRepairs, type Repair } from '../inspect/repairs.js';
import {
  actionFor,
  beforeUndone,
  entryOf,
  everyCall,
  ledgerOrders,
  pointsOfOrders,
  refuseUnreadablePast,
  segmentAfterReset,
  type SettlementCheck,
} from './ledger-plan.js';
import { NO_REPAIRS, plannedRepairs, repairsBeyond, type CheckedRepairs } from './repair-plan.js';
import {
  culpritsOf,
  earliestPoint,
  pointBefore,
  pointOfNode,
  pointsOfFailure,
  type ResetPoint,
} from './reset-point.js';
import { versionToMoveTo } from './version.js';

/** The note is one event's text, and the ids in it are a safeguard beside the server's listing. */
const MAX_NOTED_IDS = 1000;

/** How to resume a run. */
export interface ResumeOptions {
  /**
   * Goes back to the latest visit to this node: its name or its path, and `#2` for its second visit.
   * Model calls, `read` tools and requests to people are made again from there.
   */
  from?: string;
  /** Added to the agent's timeout. The default for a run that reached it is the same time again. */
  timeout?: Duration;
  /** Added to the agent's budget. */
  budget?: Budget;
  /** Added to the agent's `maxIterations`. */
  iterations?: number;
  /**
   * Writes that may run again. A tool's name stands for its calls that are in doubt, and for those that were withheld.
   * The id of a call or of its ledger entry stands for that one, whatever came of it.
   */
  repeat?: readonly string[];
  /** What a person has found out about ledger entries that are in doubt or outstanding, by their ids. */
  settle?: Readonly<Record<string, Settlement & { by?: string }>>;
  /** Storage values by key name. They are stored when the run enters the visit in which it stopped, or that of `from`. */
  set?: Readonly<Record<string, unknown>>;
  /**
   * Results for calls, which are then not made. A call is named by its number or its id in `inspect`, or by its tool or
   * its node. A model's result is its text, its structured value, or `{ text, toolCalls }`.
   */
  results?: Readonly<Record<string, unknown>>;
  /** Who gives `set` and `results`. It is kept in the history, and not checked. */
  by?: string;
  /** The app's folder, which `set` and `results` need. With it the run is replayed first, and refused with `CodeChanged` if the code no longer fits it. */
  app?: string;
  /** Gives the plan, and changes nothing. */
  dryRun?: boolean;
}

/** A call that the resumed run may come to again. */
export interface PlannedCall {
  id: string;
  node: string;
  /** A wait for an outside event that had timed out counts as a `request`. */
  kind: 'model' | 'tool' | 'request';
  /** The tool. */
  name?: string;
  /** For a write, its ledger entry. */
  entry?: string;
  /**
   * `reuse`: it gets the recorded result. `run`: it is made again. `keepError`: it gets the recorded error.
   * `unknown`: a `once` call that may have taken effect, which gets `OutcomeUnknown`.
   */
  action: 'reuse' | 'run' | 'keepError' | 'unknown';
  /** The result that it gets is a person's. */
  supplied?: true;
}

/** What `resume` does. */
export interface ResumePlan {
  id: string;
  /** The task queue that needs a worker. */
  taskQueue: string;
  /** How the run had ended. */
  after?: Failure;
  /** The node that `from` named. */
  from?: string;
  /** The Temporal run and the event that it is reset to. */
  resetTo: { runId: string; eventId: number };
  /** Calls that ended before that point, and stay as they are. */
  kept: number;
  calls: PlannedCall[];
  /** What it is given by hand. That includes the values which earlier resumes set in visits that it enters again. */
  repairs?: Repair[];
  /** What has been added to the limits, by this resume and earlier ones. */
  extension: Extension;
  /** The deployment's current version, if the run was pinned to another. */
  movesTo?: { deploymentName: string; buildId: string };
  /** The new Temporal run. A dry run has none. */
  runId?: string;
}

export interface PreparedResume {
  readonly plan: ResumePlan;
  readonly point: ResetPoint;
  readonly note: ResumeNote;
}

function addedLimits({ last, segments }: StoredRun, { timeout, budget, iterations }: ResumeOptions): Extension {
  for (const [name, amount] of Object.entries({ ...budget, iterations })) {
    if (amount !== undefined && !(Number.isFinite(amount) && amount >= 0))
      throw new AgentError('InvalidInput', `The extension of ${name} must be a number that is not negative.`);
  }
  const timedOut = (limitReached(last)?.input as ExtensionInput | undefined)?.limit === 'timeoutMs';
  // The timeout's timer is a run's first command.
  const again = timedOut ? segments[0]?.timers[0]?.durationMs : undefined;
  return { ...budget, iterations, timeoutMs: timeout === undefined ? again : toMilliseconds(timeout, 'The timeout') };
}

function sum(before: Extension = {}, added: Extension): Extension {
  const total = { ...before };
  for (const [name, amount] of Object.entries(added) as [keyof Extension, number | undefined][])
    if (amount) total[name] = (total[name] ?? 0) + amount;
  return total;
}

function plannedReuse({ id, node, kind, type, key }: ReusableCall, reusable: ReusableCalls): PlannedCall {
  const actions = { value: 'reuse', error: 'keepError', none: 'run' } as const;
  const what = kind === 'read' ? { kind: 'tool' as const, name: type } : { kind };
  if (reusable.supplied(key)) return { id, node, ...what, action: 'reuse', supplied: true };
  return { id, node, ...what, action: actions[reusable.standing(key)?.left ?? 'none'] };
}

/** The keys of calls that had ended at the point. */
function keptKeys(run: StoredRun, { segment, task }: ResetPoint): Set<string | undefined> {
  const kept = run.segments.slice(0, run.segments.indexOf(segment) + 1).flatMap((own) => {
    const isKept = ({ end }: { end?: { eventId: number } }): boolean =>
      own !== segment || (end?.eventId ?? Infinity) < task;
    const children = own.children.filter(isKept).flatMap(({ workflowId }) => run.subAgents.get(workflowId) ?? []);
    return [
      ...own.calls.filter((call) => kindOf(call) ?? isEventTimeout(call)).filter(isKept),
      ...children.flatMap(everyCall).map(({ call }) => call),
    ];
  });
  return new Set(kept.map(({ input }) => input.key));
}

/** Each segment is read once, however often the plan looks at it. */
function rememberingReader(client: Client, run: StoredRun): NonNullable<WalkOptions['read']> {
  const store = serverStore(client);
  const known = new Map(
    everySegment(run).map((segment) => [segment.runId, Promise.resolve<Segment | undefined>(segment)]),
  );
  return (locator) => {
    const id = locator.runId ?? `the latest of ${locator.workflowId}`;
    const segment = known.get(id) ?? readSegment(store, locator);
    known.set(id, segment);
    return segment;
  };
}

function noteFor(run: StoredRun, point: ResetPoint, from: string | undefined, options: ResumeOptions): ResumeNote {
  const { last, segments } = run;
  const before = segments.flatMap((segment) => segment.resets).findLast((reset) => reset.note)?.note;
  const stoppedAt = from ? point.segment.tasks.find(({ eventId }) => eventId === point.task)?.at : last.end?.at;
  // A run that goes back to its very first task sets its deadline anew.
  const restarts = !point.segment.options.continued && point.task <= (point.segment.tasks[0]?.eventId ?? Infinity);
  const failure = last.end?.failure;
  const now = Date.now();
  return {
    polder: 'resume',
    format: FORMAT,
    after: failure && { code: failure.code, node: failure.node },
    from,
    extension: sum(before?.extension, addedLimits(run, options)),
    closedMs: restarts ? 0 : (before?.closedMs ?? 0) + Math.max(0, now - (stoppedAt ?? now)),
  };
}

export async function prepareResume(
  client: Client,
  run: StoredRun,
  options: ResumeOptions,
  check: SettlementCheck,
  checked: CheckedRepairs = NO_REPAIRS,
): Promise<PreparedResume> {
  const { workflowId, taskQueue, end } = run.last;
  const read = rememberingReader(client, run);
  const from = options.from === undefined ? undefined : pointOfNode(run, options.from);
  const culprits = culpritsOf(run);
  const ledger = await surveyLedger(client, run.last, { read });
  const orders = await ledgerOrders(run, ledger, options, check);
  const { repairs, points } = plannedRepairs(run, checked, { survey: ledger, orders, from: from?.visits ?? [] });
  const wanted = earliestPoint(run, [
    ...points,
    ...(from ? [from] : []),
    ...pointsOfFailure(run),
    ...culprits.flatMap((placed) => pointBefore(run, placed) ?? []),
    ...pointsOfOrders(run, ledger, orders),
  ]);
  const point = beforeUndone(run, ledger, wanted);

  const { again, release, settlements } = orders;
  const note: ResumeNote = {
    ...noteFor(run, point, from?.node, options),
    fromTime: from?.again,
    repeat: [...new Set(culprits.flatMap(({ call }) => entryOf(call) ?? []))],
    again,
    release,
    settled: Object.keys(settlements).length > 0 ? await sealed(client, workflowId, settlements) : undefined,
    repaired: repairs.edits.length + repairs.results.length > 0 ? await sealed(client, workflowId, repairs) : undefined,
  };

  // What follows is what the workers will find after the reset.
  const resumed = segmentAfterReset(point, { note, settlements, repairs });
  const ledgerAfter = await surveyLedger(client, resumed, { read, backTo: resumed.runId });
  refuseUnreadablePast(ledgerAfter);
  const reusable = new ReusableCalls();
  const abandoned: string[] = [];
  for await (const found of walkRun(client, resumed, { read, backTo: resumed.runId })) {
    if (!('segment' in found)) continue;
    reusable.add(found);
    if (!found.live && found.segment.workflowId === workflowId) abandoned.push(found.segment.runId);
  }

  const kept = keptKeys(run, point);
  const callIds = new Map(everyCall(run).map(({ call }) => [entryOf(call), call.id]));
  const reuses = reusable.all().filter(({ key }) => !kept.has(key));
  const writes = ledgerAfter.entries.filter(({ entry }) => entry.outstanding && entry.tool !== ANY_TOOL);
  const calls = [
    ...reuses.map((call) => ({ at: call.madeAt, call: plannedReuse(call, reusable) })),
    ...writes.map(({ madeAt, entry }) => {
      const { id, node, tool } = entry;
      const call: PlannedCall = {
        id: callIds.get(id) ?? id,
        node,
        kind: 'tool',
        name: tool,
        entry: id,
        action: actionFor(entry),
        ...(reusable.supplied(id) && { supplied: true }),
      };
      return { at: madeAt, call };
    }),
  ];
  const plan: ResumePlan = {
    id: workflowId,
    taskQueue,
    after: end?.failure,
    from: note.from,
    resetTo: { runId: point.segment.runId, eventId: point.task },
    kept: kept.size,
    calls: calls.sort((one, other) => one.at - other.at).map(({ call }) => call),
    repairs: shownRepairs(repairsBeyond(run, repairs, point)),
    extension: note.extension ?? {},
    movesTo: await versionToMoveTo(client, point.segment),
  };
  return { plan, point, note: { ...note, abandoned: abandoned.slice(0, MAX_NOTED_IDS) } };
}
