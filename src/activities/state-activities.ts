import { ApplicationFailure, Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import type { LoadStateInput, RunRef, SaveStateInput } from '../format/calls.js';
import { MAX_STATE_BYTES } from '../format/limits.js';
import { ACTIVITY } from '../format/names.js';
import { decodePayload, fetchEvents } from '../record/histories.js';
import { currentRun, heartbeating } from './current-activity.js';

const KEPT_FOR_MS = 30_000;

async function savedChunks(run: RunRef): Promise<string[]> {
  const { client } = Context.current();
  const chunks: string[] = [];
  for (const { activityTaskScheduledEventAttributes: scheduled } of (await fetchEvents(client, run)) ?? []) {
    if (scheduled?.activityType?.name !== ACTIVITY.saveState) continue;
    const saved = await decodePayload<SaveStateInput>(
      client.options.loadedDataConverter,
      scheduled.input?.payloads?.[0],
    );
    if (saved) chunks[saved.index] = saved.text;
  }
  return chunks;
}

/** Reads state from the old run's history. A query would fail once that run's code had changed. */
export function loadStateActivity(): (input: LoadStateInput) => Promise<string> {
  // One read of the history serves the activities of all its chunks.
  const recent = new LRUCache<string, string[], RunRef>({
    maxSize: 2 * MAX_STATE_BYTES,
    sizeCalculation: (chunks) => chunks.reduce((characters, text) => characters + text.length, 1),
    ttl: KEPT_FOR_MS,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    fetchMethod: (_runId, _stale, { context }) => savedChunks(context),
  });
  return ({ runId, index }) =>
    heartbeating(async () => {
      const text = (await recent.fetch(runId, { context: { workflowId: currentRun().workflowId, runId } }))?.[index];
      if (text !== undefined) return text;
      throw ApplicationFailure.nonRetryable(
        `The server no longer has run ${runId}, which holds this run's state.`,
        'InvalidHistory',
      );
    });
}
