// A run's report as rows, whose values are cut short. The whole of one call is fetched when it is wanted.
import { encodeCursor } from '../../client/events/cursor.js';
import { AgentError } from '../../core/failure.js';
import { preview, shorten, toText } from '../../core/text.js';
import { idPrefixOfChild } from '../../format/ids.js';
import { inspectRun } from '../../operations/inspect/inspect.js';
import type { CallReport, RunReport, VisitReport } from '../../operations/inspect/report.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import type { StoredRun } from '../../record/stored-run.js';
import { PREVIEW_CHARACTERS } from '../limits.js';
import type { CallDetail, CallRow, RunView, VisitRow } from '../shapes.js';

/** A visit under the ids and paths by which the run's clients know it. */
export interface PlacedVisit extends VisitReport {
  depth: number;
  /** Its run or sub-agent is open, and is in this visit or inside it. */
  isOpen: boolean;
}

function line(value: unknown): string {
  return shorten(toText(value), PREVIEW_CHARACTERS).replace(/\s+/g, ' ');
}

function outputLine({ kind, output }: CallReport): string | undefined {
  if (output === undefined) return undefined;
  if (kind !== 'model') return line(output);
  const { text, toolCalls } = output as AssistantMessage;
  return line(text || toolCalls.map(({ name }) => `${name}(…)`).join(', '));
}

function callRow(call: CallReport): CallRow {
  const { input, output: _output, ...row } = { ...call, request: undefined };
  return { ...row, inputPreview: input === undefined ? undefined : line(input), outputPreview: outputLine(call) };
}

function visitRow({ children: _children, isOpen: _isOpen, calls, subAgent, emitted, ...row }: PlacedVisit): VisitRow {
  return {
    ...row,
    calls: calls.map(callRow),
    subAgent: subAgent && { id: subAgent.id, agent: subAgent.agent, status: subAgent.status, usage: subAgent.usage },
    emitted: emitted?.map(({ name, data }) => ({ name, preview: line(data) })),
  };
}

function hasWorkInFlight({ calls, children, subAgent }: VisitReport): boolean {
  return (
    subAgent?.status === 'running' || calls.some(({ status }) => status === 'pending') || children.some(hasWorkInFlight)
  );
}

/** No history says when a branch has ended. So one counts as open if it has work in flight, or if none has. */
function openAmong(children: readonly VisitReport[]): readonly VisitReport[] {
  if (children.at(-1)?.branch === undefined) return children.slice(-1);
  const busy = children.filter(hasWorkInFlight);
  return busy.length > 0 ? busy : children;
}

/** Each visit before those inside it, through sub-agents too. */
export function placedVisits(report: RunReport): PlacedVisit[] {
  const placed: PlacedVisit[] = [];
  function add(
    visit: VisitReport,
    run: RunReport,
    prefix: { id: string; path: string },
    depth: number,
    isOpen: boolean,
  ): void {
    const [id, path] = [prefix.id + visit.id, prefix.path + visit.path];
    const calls = visit.calls.map((call) => ({ ...call, id: prefix.id + call.id, node: prefix.path + call.node }));
    placed.push({ ...visit, id, path, calls, depth, isOpen });
    const { subAgent, children } = visit;
    if (subAgent?.root) {
      const inner = { id: prefix.id + idPrefixOfChild(run.id, subAgent.id), path: `${path}/` };
      add(subAgent.root, subAgent, inner, depth + 1, isOpen && subAgent.status === 'running');
    }
    const open = new Set(isOpen ? openAmong(children) : []);
    for (const child of children) add(child, run, prefix, depth + 1, open.has(child));
  }
  if (report.root) add(report.root, report, { id: '', path: '' }, 0, report.status === 'running');
  return placed;
}

function innermostOpen(visits: readonly PlacedVisit[]): string[] {
  const open = visits.filter(({ isOpen }) => isOpen);
  return open.filter(({ depth }, index) => (open[index + 1]?.depth ?? 0) <= depth).map(({ id }) => id);
}

function temporalUrl(temporalUi: string, { namespace, last }: StoredRun): string {
  const path = ['namespaces', namespace, 'workflows', last.workflowId, last.runId, 'history'];
  return [temporalUi.replace(/\/$/, ''), ...path.map(encodeURIComponent)].join('/');
}

export function runView(stored: StoredRun, temporalUi?: string): RunView {
  const report = inspectRun(stored);
  const { root: _root, ...about } = report;
  const visits = placedVisits(report);
  const { runId, tasks } = stored.last;
  return {
    ...about,
    visits: visits.map(visitRow),
    active: innermostOpen(visits),
    cursor: encodeCursor({ run: runId, event: tasks.at(-1)?.eventId ?? 1 }),
    temporalUrl: temporalUi && temporalUrl(temporalUi, stored),
  };
}

export function callsOf(stored: StoredRun): CallReport[] {
  return placedVisits(inspectRun(stored)).flatMap(({ calls }) => calls);
}

export function callDetail(stored: StoredRun, id: string): CallDetail {
  const call = callsOf(stored).findLast((one) => one.id === id);
  if (!call) throw new AgentError('NotFound', `The run has no call ${preview(id)}. Take an id from its visits.`);
  return { ...call, request: call.request?.() };
}
