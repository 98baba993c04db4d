// Builds the tree of a run's visits from its journal and its calls.
import type { Failure } from '../../core/failure.js';
import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import { decodeValue } from '../../core/values.js';
import { outerOf, parseVisitId, pathOfVisit, visitOfCall } from '../../format/ids.js';
import type { JournalEntry } from '../../format/journal.js';
import { blockedBySubAgent } from '../../record/blockage.js';
import type { CallRecord } from '../../record/facts.js';
import { summaryOf } from '../../record/list-runs.js';
import { restoredState } from '../../record/saved-state.js';
import { continuedFrom, type Segment } from '../../record/segment.js';
import type { StoredRun } from '../../record/stored-run.js';
import { callReports } from './call-reports.js';
import { shownRepairs } from './repairs.js';
import { callsIn, visitsIn, type ResumeReport, type RunReport, type VisitReport } from './report.js';

class VisitTree {
  root: VisitReport | undefined;
  private readonly byId = new Map<string, VisitReport>();
  private readonly latestByPath = new Map<string, VisitReport>();
  private latest: VisitReport | undefined;

  constructor(private readonly run: StoredRun) {}

  /** Makes the visits around it too, which a history that starts midway does not list. */
  private visit(id: string, at: number): VisitReport {
    const known = this.byId.get(id);
    if (known) return known;
    const parent = id.includes('/') ? this.visit(outerOf(id), at) : undefined;
    const { name = id, visit = 1, branch } = parseVisitId(id).at(-1) ?? {};
    const made = {
      id,
      name,
      path: pathOfVisit(id),
      visit,
      branch,
      startedAt: at,
      endedAt: at,
      calls: [],
      children: [],
    };
    if (parent) parent.children.push(made);
    else this.root ??= made;
    this.byId.set(id, made);
    this.latestByPath.set(made.path, made);
    this.latest = made;
    return made;
  }

  private addEntry(entry: JournalEntry, at: number): void {
    if (entry.type === 'skipped' && this.latest) this.latest.skipped = (this.latest.skipped ?? 0) + entry.nodes;
    if (!('visit' in entry)) return;
    const visit = this.visit(visitOfCall(entry.visit), at);
    visit.endedAt = Math.max(visit.endedAt, at);
    if (entry.type === 'caught') Object.assign(visit, { error: entry.error, caught: true });
    if (entry.type === 'reply' || entry.type === 'custom') {
      visit.emitted ??= [];
      if (entry.type === 'reply') visit.emitted.push({ name: 'reply', data: entry.text });
      else visit.emitted.push({ name: entry.name, data: decodeValue(entry.data) });
    }
    const child = entry.type === 'child' && this.run.subAgents.get(entry.workflowId);
    if (child) visit.subAgent = reportOf(child);
  }

  /** A local call of release 1 has no id of this form, and a very long id is shortened. */
  private visitOf({ id, at, input: { node = '', journal } }: CallRecord): VisitReport | undefined {
    if (pathOfVisit(id) === node) return this.visit(visitOfCall(id), at);
    const entered = journal?.findLast((entry) => entry.type === 'node' && pathOfVisit(entry.visit) === node);
    return entered?.type === 'node' ? this.visit(entered.visit, at) : (this.latestByPath.get(node) ?? this.root);
  }

  add(segment: Segment): void {
    const steps = [
      ...segment.journal.map(({ eventId, at, entry }) => ({
        // Before the calls that a migration has taken over, which find their visits by these.
        eventId: entry.again && entry.type === 'node' ? 0 : eventId,
        add: () => this.addEntry(entry, entry.again ?? at),
      })),
      ...[...callReports(segment)].map(([call, report]) => ({
        eventId: call.eventId,
        add: () => this.visitOf(call)?.calls.push(report),
      })),
    ];
    for (const { add } of steps.sort((one, other) => one.eventId - other.eventId)) add();
  }
}

/** A node lasts until the next begins. A branch lasts until its own last work ends. */
function settleTimes(visit: VisitReport, until: number | undefined, now: number): void {
  visit.children.sort((one, other) => (one.branch ?? 0) - (other.branch ?? 0));
  visit.children.forEach((child, index) => {
    const next = visit.children[index + 1]?.startedAt ?? until;
    settleTimes(child, child.branch === undefined ? next : undefined, now);
  });
  const work = [...visit.calls, ...visit.children, ...(visit.subAgent ? [visit.subAgent] : [])];
  visit.endedAt = work.reduce((end, { endedAt = now }) => Math.max(end, endedAt), Math.max(visit.endedAt, until ?? 0));
}

/** A failure names a path. Of its visits it is the last, and among branches one that was not cancelled. */
export function failedVisit(root: VisitReport | undefined, { node = '' }: Failure): VisitReport | undefined {
  const rank = ({ calls, subAgent, endedAt }: VisitReport): number =>
    [...calls, ...(subAgent ? [subAgent] : [])].some(({ status }) => status === 'cancelled') ? 0 : endedAt;
  return visitsIn(root)
    .filter(({ path, subAgent, caught }) => !caught && (path === node || (subAgent && node.startsWith(`${path}/`))))
    .sort((one, other) => rank(one) - rank(other))
    .at(-1);
}

function resumesOf({ resets }: Segment): ResumeReport[] {
  return resets
    .filter(({ orders }) => !orders)
    .map(({ at, baseRunId, note, repairs }) => ({
      at,
      abandoned: note?.abandoned ?? [baseRunId],
      after: note?.after,
      from: note?.from,
      repairs: repairs && shownRepairs(repairs),
    }));
}

/** For a run that has not recorded its usage, which it does when it ends. */
function addedUpUsage({ segments }: StoredRun, report: RunReport): UsageTotal {
  const before = (segments[0] && restoredState(segments[0])?.usage.total) ?? NO_USAGE;
  const calls = callsIn(report).filter(({ kind, error }) => kind === 'model' && error?.code !== 'CodeChanged');
  return calls.reduce((total, { usage }) => addUsage(total, { modelCalls: 1, ...usage }), before);
}

function blockedIn({ last, subAgents }: StoredRun): string | undefined {
  if (last.end) return undefined;
  if (last.blocked !== undefined) return last.blocked;
  for (const [workflowId, subAgent] of subAgents) {
    const reason = blockedIn(subAgent);
    if (reason !== undefined)
      return subAgent.last.blocked === undefined ? reason : blockedBySubAgent(workflowId, reason);
  }
  return undefined;
}

function reportOf(run: StoredRun): RunReport {
  const { segments, last } = run;
  const { usage, ...summary } = summaryOf(last);
  const [first = last] = segments;
  const end = last.end?.status === 'continued' ? undefined : last.end;
  const tree = new VisitTree(run);
  for (const segment of segments) tree.add(segment);
  const now = last.end?.at ?? Date.now();
  if (tree.root) settleTimes(tree.root, now, now);
  const failed = end?.failure && failedVisit(tree.root, end.failure);
  if (failed) failed.error = end.failure;
  const migrations = segments.flatMap(({ resets }) =>
    resets.flatMap(({ at, baseRunId, orders }) => (orders ? [{ at, by: orders.by, abandoned: baseRunId }] : [])),
  );
  const report: RunReport = {
    ...summary,
    runIds: segments.map(({ runId }) => runId),
    partial: continuedFrom(first) ? true : undefined,
    startedAt: first.startedAt,

    ...(first.options.caller !== undefined && { caller: decodeValue(first.options.caller) }),
    ...(first.options.labels && { labels: first.options.labels }),
    input: decodeValue(first.options.continued ? restoredState(first)?.agentInput : first.input),
    output: decodeValue(end?.output),
    error: end?.failure,
    stack: end?.stack || undefined,
    blocked: blockedIn(run),

    usage: NO_USAGE,
    resumes: segments.flatMap(resumesOf),
    ...(migrations.length > 0 && { migrations }),
    root: tree.root,
  };
  return { ...report, usage: usage ?? addedUpUsage(run, report) };
}

export function inspectRun(run: StoredRun): RunReport {
  const report = reportOf(run);
  for (const [index, call] of callsIn(report).entries()) call.number = index + 1;
  return report;
}
