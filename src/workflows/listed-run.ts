// What lets a listing find a run: its labels, and its open requests.
import { CancellationScope, upsertSearchAttributes } from '@temporalio/workflow';
import { countWithin } from '../core/json.js';
import type { ActivityInput } from '../format/calls.js';
import { labelHashes, type Labels } from '../format/labels.js';
import { MAX_MEMO_REQUEST_BYTES } from '../format/limits.js';
import { ACTIVITY, LABEL_INDEX } from '../format/names.js';
import type { HumanRequest } from '../format/people.js';
import type { RunMemo, StartOptions } from '../format/workflow.js';
import { BOOKKEEPING } from './dispatcher.js';
import type { TemporalWorld } from './effects.js';

/** Requests hold what people wrote, so they enter the listing only for an app that has asked to find them. */
function requestsForMemo(open: HumanRequest[], labels: Labels | undefined): RunMemo['requests'] {
  if (open.length === 0 || !(labels ?? open.some(({ assignee }) => assignee !== undefined))) return undefined;
  return countWithin(open, MAX_MEMO_REQUEST_BYTES) === open.length ? open : 'tooLarge';
}

export function showInListings({ journal, requests }: TemporalWorld, { labels, parent }: StartOptions): void {
  journal.listed = () => {
    const open = requests.list();
    return { labels, requests: requestsForMemo(open, labels), place: open.length > 0 ? parent?.place : undefined };
  };
}

/** For a run that a plain client has started. To set an attribute that the server lacks would block the run, so a worker looks first. */
export async function indexLabels({ journal, dispatcher }: TemporalWorld, labels: Labels): Promise<void> {
  journal.writeMemo();
  const options = { ...BOOKKEEPING, summary: 'are labels indexed?' };
  // A run that is cancelled at once must be found by its labels too.
  const hasIndex = await CancellationScope.nonCancellable(() =>
    dispatcher.activity<ActivityInput, boolean>(ACTIVITY.hasIndex, { id: 'labels', node: '' }, {}, options),
  );
  if (hasIndex)
    upsertSearchAttributes([{ key: { name: LABEL_INDEX, type: 'KEYWORD_LIST' }, value: labelHashes(labels) }]);
}
