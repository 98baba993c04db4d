// What a resume will do, worked out from the histories before anything is changed.
import type { Client } from '@temporalio/client';
import { toMilliseconds, type Duration } from '../../core/duration.js';
import { AgentError, type Failure } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { Budget, Extension } from '../../core/usage.js';
import type { ExtensionInput, ResumeNote, ToolOutput } from '../../format/calls.js';
import { FORMAT } from '../../format/names.js';
import { kindOf, outcomeOf } from '../../record/calls.js';
import { limitReached } from '../../record/last-work.js';
import { abandonedRuns } from '../../record/resets/abandoned-runs.js';
import { EarlierCalls, type EarlierCall } from '../../record/resets/earlier-calls.js';
import type { StoredRun } from '../../record/stored-run.js';
import {
  callsOf,
  culpritsOf,
  earliestPoint,
  pointBefore,
  pointOfNode,
  pointsOfFailure,
  type PlacedCall,
  type ResetPoint,
} from './reset-point.js';

/** The note is one event's text, and the keys in it are a safeguard beside the histories. */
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
  /** `once` calls that may run again: a tool's name for its calls that failed or left no result, or a call's id. */
  repeat?: readonly string[];
  /** The app's folder. With it the run is replayed first, and refused with `CodeChanged` if the code no longer fits it. */
  app?: string;
  /** Gives the plan, and changes nothing. */
  dryRun?: boolean;
}

/** A call that the resumed run may come to again. */
export interface PlannedCall {
  id: string;
  node: string;
  kind: 'model' | 'tool' | 'request';
  /** The tool. */
  name?: string;
  /**
   * `reuse`: it gets the recorded result. `run`: it is made again. `keepError`: it gets the recorded error.
   * `unknown`: a `once` call that may have taken effect, which gets `OutcomeUnknown`.
   */
  action: 'reuse' | 'run' | 'keepError' | 'unknown';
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
  /** What has been added to the limits, by this resume and earlier ones. */
  extension: Extension;
  /** The new Temporal run. A dry run has none. */
  runId?: string;
}

export interface PreparedResume {
  readonly plan: ResumePlan;
  readonly point: ResetPoint;
  readonly note: ResumeNote;
}

function everyCall(run: StoredRun): PlacedCall[] {
  return [...callsOf(run), ...[...run.subAgents.values()].flatMap(everyCall)];
}

function standsFor({ call }: PlacedCall): string | undefined {
  return (call.end?.output as ToolOutput | undefined)?.standsFor;
}

/** The `once` calls that the user has allowed to run again. */
function allowedCalls(run: StoredRun, names: readonly string[]): PlacedCall[] {
  const once = everyCall(run).filter(({ call }) => kindOf(call) === 'once');
  const unsettled = once.filter(({ segment, call }) => outcomeOf(segment, call) !== 'ok');
  return names.flatMap((name) => {
    const found = [
      ...once.filter(({ call }) => call.id === name),
      ...unsettled.filter(({ call }) => call.type === name),
    ];
    if (found.length > 0) return found;
    const known = once.map(({ call }) => `${call.id} (${call.type})`).slice(-20);
    throw new AgentError(
      'InvalidInput',
      `${preview(name)} is neither the id of a once call nor a once tool with a call that failed. The run's once calls are: ${known.join(', ') || 'none'}.`,
    );
  });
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

function plannedCall({ id, node, kind, type }: EarlierCall, standing: EarlierCall | undefined): PlannedCall {
  const actions = { ok: 'reuse', error: 'keepError', unknown: 'unknown', none: 'run' } as const;
  const what = kind === 'model' || kind === 'request' ? { kind } : { kind: 'tool' as const, name: type };
  return { id, node, ...what, action: actions[standing?.outcome ?? 'none'] };
}

/** The keys of calls that had ended at the point. */
function keptKeys(run: StoredRun, { segment, task }: ResetPoint): Set<string | undefined> {
  const kept = run.segments.slice(0, run.segments.indexOf(segment) + 1).flatMap((own) => {
    const isKept = ({ end }: { end?: { eventId: number } }): boolean =>
      own !== segment || (end?.eventId ?? Infinity) < task;
    const children = own.children.filter(isKept).flatMap(({ workflowId }) => run.subAgents.get(workflowId) ?? []);
    return [...own.calls.filter(kindOf).filter(isKept), ...children.flatMap(everyCall).map(({ call }) => call)];
  });
  return new Set(kept.map(({ input }) => input.key));
}

export async function prepareResume(client: Client, run: StoredRun, options: ResumeOptions): Promise<PreparedResume> {
  const { last, segments } = run;
  const from = options.from === undefined ? undefined : pointOfNode(run, options.from);
  const culprits = culpritsOf(run);
  const safe = culprits.filter(({ segment, call }) => kindOf(call) !== 'once' || outcomeOf(segment, call) === 'none');
  const allowed = allowedCalls(run, options.repeat ?? []);
  const repeated = [...safe, ...allowed];
  const point = earliestPoint(run, [
    ...(from ? [from] : []),
    ...pointsOfFailure(run),
    ...[...culprits, ...allowed].flatMap((placed) => pointBefore(run, placed) ?? []),
  ]);

  const now = Date.now();
  const earlier = new EarlierCalls();
  const abandoned: string[] = [];
  const resets = segments.flatMap((segment) => segment.resets);
  const { workflowId } = last;
  const left = segments.slice(segments.indexOf(point.segment)).map(({ runId }) => ({ workflowId, runId }));
  for await (const record of abandonedRuns(client, point.segment, left, now)) {
    earlier.add(record);
    if (record.workflowId === workflowId) abandoned.push(record.runId);
  }
  const before = resets.findLast((reset) => reset.note)?.note;
  const stoppedAt = from ? point.segment.tasks.find(({ eventId }) => eventId === point.task)?.at : last.end?.at;
  // A run that goes back to its very first task sets its deadline anew.
  const restarts = !point.segment.options.continued && point.task <= (point.segment.tasks[0]?.eventId ?? Infinity);
  const failure = last.end?.failure;
  const note: ResumeNote = {
    polder: 'resume',
    format: FORMAT,
    after: failure && { code: failure.code, node: failure.node },
    from: from?.node,
    extension: sum(before?.extension, addedLimits(run, options)),
    closedMs: restarts ? 0 : (before?.closedMs ?? 0) + Math.max(0, now - (stoppedAt ?? now)),
    repeat: [...new Set([...repeated.map(({ call }) => call.input.key), ...allowed.map(standsFor)])].flatMap(
      (key) => key ?? [],
    ),
    abandoned: abandoned.slice(0, MAX_NOTED_IDS),
  };
  earlier.addResets([{ at: Number.MAX_SAFE_INTEGER, baseRunId: last.runId, note }]);

  const kept = keptKeys(run, point);
  const ahead = earlier.all().filter(({ key }) => !kept.has(key));
  const once = ahead.filter(({ kind, key }) => kind === 'once' && earlier.standing(key)).map(({ key }) => key);
  const lost = before?.once?.filter((key) => !kept.has(key) && !earlier.has(key) && !note.repeat?.includes(key)) ?? [];
  const plan: ResumePlan = {
    id: workflowId,
    taskQueue: last.taskQueue,
    after: failure,
    from: note.from,
    resetTo: { runId: point.segment.runId, eventId: point.task },
    kept: kept.size,
    calls: ahead.map((call) => plannedCall(call, earlier.standing(call.key))),
    extension: note.extension ?? {},
  };
  return { plan, point, note: { ...note, once: [...once, ...lost].slice(0, MAX_NOTED_IDS) } };
}
