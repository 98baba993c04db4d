// Which Temporal runs a watcher has yet to read. A reset leaves runs behind that no longer count.
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { resetIn } from '../../record/decoder.js';
import { unknownRun } from '../../record/histories.js';
import type { Position } from './cursor.js';
import type { HistorySource, KnownSegment } from './history-source.js';

export interface Route {
  /** Oldest first. */
  runIds: string[];
  /** The first run replaces the watcher's, and differs from it from this event on. */
  fork?: { event: number; sharesStart: boolean };
}

/** From the latest run back to the first that `isWanted`, or as far as the server has them. Oldest first. */
async function lineage(
  source: HistorySource,
  latest: KnownSegment,
  isWanted: (segment: KnownSegment) => boolean = () => false,
): Promise<KnownSegment[]> {
  const runs: KnownSegment[] = [];
  for (let segment: KnownSegment | undefined = latest; segment;) {
    runs.push(segment);
    segment = isWanted(segment) || !segment.previousRunId ? undefined : await source.start(segment.previousRunId);
  }
  return runs.reverse();
}

async function latestSegment(source: HistorySource): Promise<KnownSegment> {
  const latest = await source.start(await source.latestRunId());
  if (!latest) throw unknownRun(source.link.id);
  return latest;
}

async function forkEvent(source: HistorySource, runId: string, leftRunId: string): Promise<number> {
  let last = 1;
  for await (const events of source.pages(runId, {})) {
    for (const event of events) {
      const reset = resetIn(event);
      if (reset) last = Number(event.eventId);
      if (reset?.baseRunId === leftRunId) return last;
    }
  }
  return last;
}

export async function routeFromStart(source: HistorySource): Promise<Route> {
  return { runIds: (await lineage(source, await latestSegment(source))).map(({ runId }) => runId) };
}

export async function routeFrom(source: HistorySource, { run: segment }: Position): Promise<Route> {
  const latest = await latestSegment(source);
  const here = latest.runId === segment ? latest : await source.start(segment);
  if (!here) {
    throw new AgentError(
      'InvalidInput',
      `The cursor belongs to another run than ${preview(source.link.id)}, or to a part that the server no longer keeps. Watch from the start.`,
    );
  }
  // The workflow id has been used again since.
  if (here.firstRunId !== latest.firstRunId) return { runIds: [segment] };

  const runs = await lineage(source, latest, ({ originalRunId }) => originalRunId === here.originalRunId);
  const runIds = runs.map(({ runId }) => runId);
  if (runIds[0] === segment) return { runIds };
  const sharesStart = runs[0]?.originalRunId === here.originalRunId;
  const resetAt = sharesStart ? 0 : runs.findLastIndex(({ runId, originalRunId }) => runId !== originalRunId);
  const replacement = runIds[resetAt];
  if (replacement === undefined) return { runIds: [segment] };
  return { runIds: runIds.slice(resetAt), fork: { event: await forkEvent(source, replacement, segment), sharesStart } };
}
