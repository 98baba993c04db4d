// Each visit's input, output and change to storage.
import { inspectRun } from '../../operations/inspect/inspect.js';
import type { StoredRun } from '../../record/stored-run.js';
import type { AppAtHand } from '../app-at-hand.js';
import type { Step } from '../shapes.js';
import { placedVisits } from './run-view.js';

/** By the visit's id. */
export async function stepsOf(stored: StoredRun, app: AppAtHand): Promise<Map<string, Step>> {
  const standing = await app.standing();
  const reason = standing.loaded ? 'The re-enactment did not come to this visit.' : standing.reason;
  const why = standing.loaded ? 'notReached' : 'noApp';
  const visits = placedVisits(inspectRun(stored));
  return new Map(visits.map(({ id, emitted = [] }) => [id, { visit: id, emitted, known: false, why, reason }]));
}
