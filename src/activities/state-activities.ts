import { ApplicationFailure } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import type { LoadStateInput, SegmentRef } from '../format/calls.js';
import { MAX_STATE_BYTES } from '../format/limits.js';
import { savedChunks } from '../record/saved-state.js';
import { currentRun, readOwnSegment } from './current-activity.js';

const KEPT_FOR_MS = 30_000;

/** Reads state from the old run's history. A query would fail once that run's code had changed. */
export function loadStateActivity(): (input: LoadStateInput) => Promise<string> {
  // One read of the history serves the activities of all its chunks.
  const recent = new LRUCache<string, string[], SegmentRef>({
    maxSize: 2 * MAX_STATE_BYTES,
    sizeCalculation: (chunks) => chunks.reduce((characters, text) => characters + text.length, 1),
    ttl: KEPT_FOR_MS,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    fetchMethod: async (_runId, _stale, { context }) => savedChunks(await readOwnSegment(context)),
  });
  return async ({ runId, index }) => {
    const text = (await recent.fetch(runId, { context: { workflowId: currentRun().workflowId, runId } }))?.[index];
    if (text !== undefined) return text;
    throw ApplicationFailure.nonRetryable(
      `The server no longer has run ${runId}, which holds this run's state.`,
      'InvalidHistory',
    );
  };
}
