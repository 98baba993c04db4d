// The visits in which a closed run stopped. Its history names only a node, which a loop or a map visits many times, so a replay tells.
import { AgentError, type Failure, type Result } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { isWithin, laneOf, outerOf, parseVisitId, pathOfVisit, visitOfCall } from '../../format/ids.js';
import type { StoredRun } from '../../record/stored-run.js';
import type { Replayer, Seen } from '../replay/replayer.js';

/** A visit as the whole run names it, and the agent whose storage it uses. */
export interface AgentVisit {
  visit: string;
  agent: string;
}

/** In order of their start. Undefined for one that never ended. */
type Endings = Map<string, Result<unknown> | undefined>;

function endingsIn(seen: readonly Seen[]): Endings {
  const endings: Endings = new Map();
  for (const one of seen) {
    if (one.type === 'nodeStarted') endings.set(one.visit, undefined);
    if (one.type === 'nodeEnded') endings.set(one.visit, one.outcome);
  }
  return endings;
}

/** The innermost visits that did not complete, without those whose failure a visit around them got over. */
function unfinished(endings: Endings): string[] {
  const hasStopped = (visit: string): boolean =>
    visit === '' || (!endings.get(visit)?.ok && hasStopped(outerOf(visit)));
  const stopped = [...endings.keys()].filter(hasStopped);
  const outer = new Set(stopped.map(outerOf));
  return stopped.filter((visit) => !outer.has(visit));
}

/** A failure on an edge, or of the agent's output, comes after a node that completed. The run goes on from that node. */
function orLastInside(endings: Endings, visit: string, failure: Failure): string {
  const last = [...endings.keys()].findLast((inner) => outerOf(inner) === visit);
  const isBranch = last !== undefined && parseVisitId(last).at(-1)?.branch !== undefined;
  return last === undefined || isBranch || failure.node === pathOfVisit(visit) ? visit : last;
}

function around(visits: readonly string[]): string[] {
  let [outer = ''] = visits;
  while (outer !== '' && !visits.every((visit) => isWithin(visit, outer))) outer = outerOf(outer);
  return outer === '' ? [] : [outer];
}

/** None if the code no longer stops as the run did. */
async function replayed(replayer: Replayer, { last }: StoredRun, failure: Failure): Promise<string[]> {
  const { seen, refusal } = await replayer.trace(last);
  if (refusal) return [];
  const endings = endingsIn(seen);
  const stopped = unfinished(endings);
  if (stopped.length === 0) {
    const root = [...endings.keys()].find((visit) => outerOf(visit) === '');
    return root === undefined ? [] : [orLastInside(endings, root, failure)];
  }
  const failed = stopped.flatMap((visit) => {
    const ending = endings.get(visit);
    return ending?.ok === false && ending.error.code !== 'Cancelled' ? [{ visit, node: ending.error.node }] : [];
  });
  if (failed.length === 0) return around(stopped);
  return failed.filter(({ node }) => node === failure.node).map(({ visit }) => orLastInside(endings, visit, failure));
}

/** The latest visit to the node that failed, if the history leaves no doubt that it is the one. */
function recorded({ last }: StoredRun, { node = '' }: Failure): string[] {
  const entries = last.journal.map(({ entry }) => entry);
  const visits = entries.flatMap((entry) => {
    if (entry.type === 'node' && pathOfVisit(entry.visit) === node) return [{ ...entry }];
    const ranIt = entry.type === 'child' && node.startsWith(`${pathOfVisit(entry.visit)}/`);
    return ranIt ? [{ seq: entry.seq, visit: visitOfCall(entry.visit) }] : [];
  });
  const latest = visits.at(-1);
  if (!latest || visits.some(({ visit }) => laneOf(visit) !== laneOf(latest.visit))) return [];
  return entries.some(({ type, seq }) => type === 'skipped' && seq > latest.seq) ? [] : [latest.visit];
}

function unfinishedSubAgent({ last, subAgents }: StoredRun, visit: string): StoredRun | undefined {
  const started = last.journal.findLast(({ entry }) => entry.type === 'child' && visitOfCall(entry.visit) === visit);
  const child = started?.entry.type === 'child' ? subAgents.get(started.entry.workflowId) : undefined;
  return child?.last.end?.failure && child;
}

/** Those that failed. For a run that was stopped from outside, the innermost visit that holds all that was running. */
export async function stoppingVisits(replayer: Replayer, run: StoredRun): Promise<AgentVisit[]> {
  const { agent, workflowId, end } = run.last;
  let visits = end?.failure ? await replayed(replayer, run, end.failure) : [];
  if (visits.length === 0 && end?.failure) visits = recorded(run, end.failure);
  if (visits.length === 0) {
    throw new AgentError(
      'InvalidInput',
      `Neither the history of ${preview(workflowId)} nor a replay on this code tells in which visit it stopped. Say with --from where the value is to be stored.`,
    );
  }
  const found: AgentVisit[] = [];
  for (const visit of visits) {
    const child = unfinishedSubAgent(run, visit);
    const inner = child && (await stoppingVisits(replayer, child));
    found.push(...(inner?.map((one) => ({ ...one, visit: `${visit}/${one.visit}` })) ?? [{ visit, agent }]));
  }
  return found;
}
