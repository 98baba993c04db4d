// Each visit's input, output and change to storage, or else why the history is all that there is.
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../core/failure.js';
import type { AppCatalog } from '../../operations/app-catalog.js';
import { inspectRun } from '../../operations/inspect/inspect.js';
import { loadAppSide } from '../../operations/load-app-side.js';
import type { PlayedVisits } from '../../operations/playback/played-visits.js';
import { everySegment, type StoredRun } from '../../record/stored-run.js';
import type { AppAtHand } from '../app-at-hand.js';
import { CACHED_PLAYS } from '../limits.js';
import type { Step } from '../shapes.js';
import { placedVisits } from './run-view.js';

const NOT_REACHED = { why: 'notReached', reason: 'The history does not hold the start of this visit.' } as const;

const plays = new WeakMap<AppCatalog, LRUCache<string, Promise<PlayedVisits>>>();

function playOnce(catalog: AppCatalog, stored: StoredRun): Promise<PlayedVisits> {
  const known = plays.get(catalog) ?? new LRUCache<string, Promise<PlayedVisits>>({ max: CACHED_PLAYS });
  const version = everySegment(stored)
    .map(({ runId, tasks, end }) => `${runId} ${tasks.length} ${end?.status}`)
    .sort()
    .join();
  const playing = known.get(version) ?? loadAppSide().then(({ stepThrough }) => stepThrough(catalog.app, stored));
  playing.catch(() => known.delete(version));
  plays.set(catalog, known.set(version, playing));
  return playing;
}

/** By the visit's id. */
export async function stepsOf(stored: StoredRun, app: AppAtHand): Promise<Map<string, Step>> {
  const { visits, limit = NOT_REACHED } = await app.needed().then(
    (catalog) => playOnce(catalog, stored),
    (error: unknown) => ({ visits: undefined, limit: { why: 'noApp', reason: messageOf(error) } as const }),
  );
  const steps = placedVisits(inspectRun(stored)).map(({ id: visit, emitted = [] }): Step => {
    const played = visits?.get(visit);
    return played ? { visit, emitted, known: true, ...played } : { visit, emitted, known: false, ...limit };
  });
  return new Map(steps.map((step) => [step.visit, step]));
}
