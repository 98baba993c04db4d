// The call of a model or a tool that a person means by a number, an id or a name.
import { AgentError } from '../../core/failure.js';
import { preview, suggestion } from '../../core/text.js';
import { idPrefixOfChild, lastName } from '../../format/ids.js';
import { kindOf } from '../../record/calls.js';
import { allCalls } from '../../record/earlier-calls.js';
import type { StoredRun } from '../../record/stored-run.js';
import { inspectRun } from '../inspect/inspect.js';
import { visitsIn, type CallReport, type RunReport } from '../inspect/report.js';
import { entryOf } from './ledger-plan.js';
import type { PlacedCall } from './reset-point.js';

const MAX_LISTED_CALLS = 10;

/** `id` and `node` are those that the whole run knows it by. */
export interface NamedCall extends PlacedCall {
  readonly id: string;
  readonly node: string;
  readonly report: CallReport;
}

function callsIn(run: StoredRun, { root }: RunReport, idPrefix = '', nodePrefix = ''): NamedCall[] {
  const records = new Map(
    run.segments.flatMap((segment) =>
      allCalls(segment).map((call) => [`${call.at} ${call.id}`, { segment, call }] as const),
    ),
  );
  return visitsIn(root).flatMap(({ calls, subAgent, path }) => {
    const own = calls.flatMap((report) => {
      const placed = records.get(`${report.startedAt} ${report.id}`);
      const kind = placed && kindOf(placed.call);
      if (!placed || !kind || kind === 'request' || placed.call.input.cleanUp) return [];
      return [{ ...placed, id: idPrefix + report.id, node: nodePrefix + report.node, report }];
    });
    const child = subAgent && run.subAgents.get(subAgent.id);
    if (!child) return own;
    const prefix = idPrefix + idPrefixOfChild(run.last.workflowId, subAgent.id);
    return [...own, ...callsIn(child, subAgent, prefix, `${nodePrefix}${path}/`)];
  });
}

function listed(calls: readonly NamedCall[]): string {
  const last = calls.slice(-MAX_LISTED_CALLS).map(({ report, node }) => `${report.number} (${report.name} at ${node})`);
  return [...(calls.length > last.length ? ['…'] : []), ...last].join(', ') || 'none';
}

/** A name that several calls have stands for the one of them that gave no result, if there is just one. */
export function namedCall(run: StoredRun, wanted: string): NamedCall {
  const calls = callsIn(run, inspectRun(run));
  const exact = calls.filter(({ id, report }) => id === wanted || `${report.number}` === wanted);
  const named = calls.filter(
    ({ node, report }) => report.id === wanted || report.name === wanted || `/${node}`.endsWith(`/${wanted}`),
  );
  // A call that a worker handed back, or whose prompt was sent again, is in the history twice.
  const found = [...new Map((exact.length > 0 ? exact : named).map((one) => [entryOf(one.call), one])).values()];
  const failed = found.filter(({ report }) => report.status !== 'ok');
  const [only, ...others] = failed.length > 0 ? failed : found;
  if (only && others.length === 0) return only;
  if (only) {
    const message = `${preview(wanted)} names several calls of the run. Give the number of one: ${listed([only, ...others])}.`;
    throw new AgentError('InvalidInput', message);
  }
  const names = calls.flatMap(({ report, node }) => [report.name, lastName(node)]);
  throw new AgentError(
    'InvalidInput',
    `The run has made no call ${preview(wanted)} of a model or a tool.${suggestion(wanted, names)} Its calls are: ${listed(calls)}.`,
  );
}
