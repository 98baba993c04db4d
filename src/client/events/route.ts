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
  /** Those of them that a migration has left behind. Each is read to its end, and the next goes on from it. */
  migrated?: string[];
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

/** A segment, after those that it was migrated from, as far as the server has them. */
async function withBases(source: HistorySource, segment: KnownSegment): Promise<KnownSegment[]> {
  const baseId = await source.migratedFrom(segment);
  const base = baseId === undefined ? undefined : await source.start(baseId);
  return [...(base ? await withBases(source, base) : []), segment];
}

async function routeOver(source: HistorySource, runs: readonly KnownSegment[], from?: string): Promise<Route> {
  const all: string[] = [];
  for (const run of runs) all.push(...(await withBases(source, run)).map(({ runId }) => runId));
  const runIds = all.slice(Math.max(0, all.indexOf(from ?? '')));
  return { runIds, migrated: runIds.filter((id) => !runs.some(({ runId }) => runId === id)) };
}

/** Of a segment and its bases, the one that a reset has made of the watcher's. */
async function replacementOf(source: HistorySource, here: KnownSegment, segment: KnownSegment): Promise<string> {
  const base = await source.migratedFrom(here);
  for (const one of await withBases(source, segment)) if ((await source.migratedFrom(one)) === base) return one.runId;
  return segment.runId;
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
  return routeOver(source, await lineage(source, await latestSegment(source)));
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
  const onward = await routeOver(source, runs, segment);
  if (onward.runIds[0] === segment) return onward;
  const sharesStart = runs[0]?.originalRunId === here.originalRunId;
  const resetAt = sharesStart ? 0 : runs.findLastIndex(({ runId, originalRunId }) => runId !== originalRunId);
  const reset = runs[resetAt];
  if (!reset) return { runIds: [segment] };
  const replacement = await replacementOf(source, here, reset);
  const fork = { event: await forkEvent(source, replacement, segment), sharesStart };
  return { ...(await routeOver(source, runs.slice(resetAt), replacement)), fork };
}
