// Builds the tree of a run's visits from its journal and its calls.
import type { Failure } from '../../core/failure.js';
import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import { decodeValue } from '../../core/values.js';
import { parseVisitId, pathOfVisit, visitOfCall } from '../../format/ids.js';
import type { JournalEntry } from '../../format/journal.js';
import type { ChildOutput } from '../../format/workflow.js';
import { restoredState } from '../../record/recorded-requests.js';
import type { CallRecord, RunRecord } from '../../record/run-record.js';
import type { StoredRun } from '../../record/stored-run.js';
import { callReports } from './call-reports.js';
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
    const parent = id.includes('/') ? this.visit(id.slice(0, id.lastIndexOf('/')), at) : undefined;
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
    return (this.latest = made);
  }

  private addEntry(entry: JournalEntry, at: number): void {
    if (entry.type === 'skipped' && this.latest) this.latest.skipped = (this.latest.skipped ?? 0) + entry.nodes;
    if (!('visit' in entry)) return;
    const visit = this.visit(visitOfCall(entry.visit), at);
    visit.endedAt = Math.max(visit.endedAt, at);
    if (entry.type === 'caught') Object.assign(visit, { error: entry.error, caught: true });
    if (entry.type === 'reply') (visit.emitted ??= []).push({ name: 'reply', data: entry.text });
    if (entry.type === 'custom') (visit.emitted ??= []).push({ name: entry.name, data: decodeValue(entry.data) });
    const child = entry.type === 'child' && this.run.subAgents.get(entry.workflowId);
    if (child) visit.subAgent = reportOf(child);
  }

  /** A local activity has no id of Polder's, and a very long id is shortened. */
  private visitOf({ id, at, local, input: { node = '', journal } }: CallRecord): VisitReport | undefined {
    if (!local && pathOfVisit(id) === node) return this.visit(visitOfCall(id), at);
    const entered = journal?.findLast((entry) => entry.type === 'node' && pathOfVisit(entry.visit) === node);
    return entered?.type === 'node' ? this.visit(entered.visit, at) : (this.latestByPath.get(node) ?? this.root);
  }

  add(segment: RunRecord): void {
    const steps = [
      ...segment.journal.map(({ eventId, at, entry }) => ({ eventId, add: () => this.addEntry(entry, at) })),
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

function resumesOf({ resets }: RunRecord): ResumeReport[] {
  return resets.map(({ at, baseRunId, note }) => ({
    at,
    abandoned: note?.abandoned ?? [baseRunId],
    after: note?.after,
    from: note?.from,
  }));
}

/** A run that ends records its usage. For any other it is added up. */
function usageOf({ segments, last }: StoredRun, report: RunReport): UsageTotal {
  const recorded = last.memos.at(-1)?.memo.usage?.total;
  const before = (segments[0] && restoredState(segments[0])?.usage.total) ?? NO_USAGE;
  const calls = callsIn(report).filter(({ kind }) => kind === 'model');
  return recorded ?? calls.reduce((total, { usage }) => addUsage(total, { modelCalls: 1, ...usage }), before);
}

function reportOf(run: StoredRun): RunReport {
  const { segments, last } = run;
  const { workflowId, agent, blocked, options } = last;
  const [first = last] = segments;
  const end = last.end?.status === 'continued' ? undefined : last.end;
  const tree = new VisitTree(run);
  for (const segment of segments) tree.add(segment);
  const now = last.end?.at ?? Date.now();
  if (tree.root) settleTimes(tree.root, now, now);
  const failed = end?.failure && failedVisit(tree.root, end.failure);
  if (failed) failed.error = end.failure;
  const report: RunReport = {
    id: workflowId,
    agent,
    status: end && end.status !== 'continued' ? end.status : 'running',
    runIds: segments.map(({ runId }) => runId),
    partial: first.previousRunId ? true : undefined,
    startedAt: first.startedAt,
    endedAt: end?.at,
    input: decodeValue(first.options.continued ? restoredState(first)?.agentInput : first.input),
    output: decodeValue(options.parent ? (end?.output as ChildOutput | undefined)?.output : end?.output),
    error: end?.failure,
    stack: end?.stack || undefined,
    blocked: end ? undefined : blocked,
    waiting: (!end && last.memos.at(-1)?.memo.waiting) || [],
    usage: NO_USAGE,
    resumes: segments.flatMap(resumesOf),
    root: tree.root,
  };
  return { ...report, usage: usageOf(run, report) };
}

export function inspectRun(run: StoredRun): RunReport {
  const report = reportOf(run);
  callsIn(report).forEach((call, index) => (call.number = index + 1));
  return report;
}
