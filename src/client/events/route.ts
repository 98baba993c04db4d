// Which Temporal runs a watcher has yet to read. A reset leaves runs behind that no longer count.
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { HistoryEvent } from '../../record/histories.js';
import { unknownRun } from '../../record/run-failures.js';
import type { Position } from './cursor.js';
import type { HistorySource, RunStart } from './history-source.js';

export interface Route {
  /** Oldest first. */
  runIds: string[];
  /** The first run replaces the watcher's, and differs from it from this event on. */
  fork?: { event: number; sharesStart: boolean };
}

export function resetOf(event: HistoryEvent): { base: string } | undefined {
  const failed = event.workflowTaskFailedEventAttributes;
  return failed?.newRunId ? { base: failed.baseRunId ?? '' } : undefined;
}

/** From the latest run back to the first that `isWanted`, or as far as the server has them. Oldest first. */
async function lineage(
  source: HistorySource,
  latest: RunStart,
  isWanted: (run: RunStart) => boolean = () => false,
): Promise<RunStart[]> {
  const runs: RunStart[] = [];
  for (let run: RunStart | undefined = latest; run;) {
    runs.push(run);
    run = isWanted(run) || !run.previous ? undefined : await source.start(run.previous);
  }
  return runs.reverse();
}

async function latestRun(source: HistorySource): Promise<RunStart> {
  const latest = await source.start(await source.latestRunId());
  if (!latest) throw unknownRun(source.link.id);
  return latest;
}

async function forkEvent(source: HistorySource, runId: string, leftRunId: string): Promise<number> {
  let last = 1;
  for await (const events of source.pages(runId, {})) {
    for (const event of events) {
      const reset = resetOf(event);
      if (reset) last = Number(event.eventId);
      if (reset?.base === leftRunId) return last;
    }
  }
  return last;
}

export async function routeFromStart(source: HistorySource): Promise<Route> {
  return { runIds: (await lineage(source, await latestRun(source))).map(({ runId }) => runId) };
}

export async function routeFrom(source: HistorySource, { run }: Position): Promise<Route> {
  const latest = await latestRun(source);
  const here = latest.runId === run ? latest : await source.start(run);
  if (!here) {
    throw new AgentError(
      'InvalidInput',
      `The cursor belongs to another run than ${preview(source.link.id)}, or to a part that the server no longer keeps. Watch from the start.`,
    );
  }
  // The workflow id has been used again since.
  if (here.first !== latest.first) return { runIds: [run] };

  const runs = await lineage(source, latest, ({ original }) => original === here.original);
  const runIds = runs.map(({ runId }) => runId);
  if (runIds[0] === run) return { runIds };
  const sharesStart = runs[0]?.original === here.original;
  const resetAt = sharesStart ? 0 : runs.findLastIndex(({ runId, original }) => runId !== original);
  const replacement = runIds[resetAt];
  if (replacement === undefined) return { runIds: [run] };
  return { runIds: runIds.slice(resetAt), fork: { event: await forkEvent(source, replacement, run), sharesStart } };
}
