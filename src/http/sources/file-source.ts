// One run that has been read already, as from an export. It needs no server, and cannot be changed.
import { AgentError } from '../../core/failure.js';
import type { UsageTotal } from '../../core/usage.js';
import type { RequestInput } from '../../format/calls.js';
import { idPrefixOfChild, pathOfVisit } from '../../format/ids.js';
import { hasLabels, type Labels } from '../../format/labels.js';
import { shownRequest, type HumanRequest } from '../../format/people.js';
import { callReports } from '../../operations/inspect/call-reports.js';
import { inspectRun } from '../../operations/inspect/inspect.js';
import { surveyLedger } from '../../record/ledger.js';
import { summaryOf, type ListOptions, type RunSummary } from '../../record/list-runs.js';
import type { SegmentReader } from '../../record/segment.js';
import { everySegment, type StoredRun } from '../../record/stored-run.js';
import type { OfRun, Session } from '../shapes.js';
import { noSuchRun, type FoundRun, type RunSelection, type RunSource } from './source.js';

/** Those that were open when the histories were read. */
function requestsIn({ last, subAgents }: StoredRun): HumanRequest[] {
  if (last.end) return [];
  const own = [...callReports(last)]
    .filter(([call, { kind, status }]) => call.end && status === 'pending' && ['question', 'approval'].includes(kind))
    .map(([call]) => shownRequest((call.input as RequestInput).request));
  const below = last.journal.flatMap(({ entry }) => {
    const child = entry.type === 'child' && subAgents.get(entry.workflowId);
    if (!child) return [];
    const [prefix, node] = [idPrefixOfChild(last.workflowId, entry.workflowId), pathOfVisit(entry.visit)];
    return requestsIn(child).map((request) => ({
      ...request,
      id: prefix + request.id,
      node: `${node}/${request.node}`,
    }));
  });
  return [...own, ...below];
}

export class FileSource implements RunSource {
  readonly about: Session['source'];
  readonly run: FoundRun;

  constructor(
    private readonly stored: StoredRun,
    name: string,
  ) {
    this.about = { kind: 'file', name };
    const { last } = stored;
    const { id, agent, startedAt, labels = last.options.labels, status } = summaryOf(last);
    const segments = everySegment(stored);
    const read: SegmentReader = ({ workflowId, runId }) =>
      Promise.resolve(segments.findLast((one) => one.workflowId === workflowId && (runId ?? one.runId) === one.runId));
    this.run = {
      id,
      segmentId: last.runId,
      about: { runId: id, agent, startedAt, labels },
      open: status === 'running',
      stored: () => Promise.resolve(stored),
      ledger: () => surveyLedger(undefined, last, { read }),
      requests: () => Promise.resolve(requestsIn(stored)),
    };
  }

  client(): never {
    throw new AgentError(
      'Forbidden',
      'This run is read from a file, so it cannot be changed or watched. Open its server.',
    );
  }

  find(id: string): Promise<FoundRun> {
    return id === this.run.id ? Promise.resolve(this.run) : Promise.reject(noSuchRun(id));
  }

  private fits({ agent, labels, since, until }: RunSelection): boolean {
    const { about } = this.run;
    const isInTime = about.startedAt >= (since?.getTime() ?? 0) && about.startedAt < (until?.getTime() ?? Infinity);
    return isInTime && (agent ?? about.agent) === about.agent && hasLabels(about.labels, labels);
  }

  list({ status, waiting, after, ...selection }: ListOptions): Promise<RunSummary[]> {
    const run = { ...summaryOf(this.stored.last), labels: this.run.about.labels, segment: this.run.segmentId };
    const isWanted = (status ?? run.status) === run.status && (!waiting || run.waiting.length > 0) && !after;
    return Promise.resolve(isWanted && this.fits(selection) ? [run] : []);
  }

  requests({ labels, assignee }: { labels?: Labels; assignee?: string }): Promise<(HumanRequest & OfRun)[]> {
    const open = this.fits({ labels }) ? requestsIn(this.stored) : [];
    const wanted = open.filter((request) => assignee === undefined || request.assignee === assignee);
    return Promise.resolve(wanted.map((request) => ({ ...request, ...this.run.about })));
  }

  usage(selection: RunSelection): Promise<{ startedAt: number; used: UsageTotal }[]> {
    const { startedAt } = this.run.about;
    return Promise.resolve(this.fits(selection) ? [{ startedAt, used: inspectRun(this.stored).usage }] : []);
  }
}
