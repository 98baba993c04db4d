// A workflow cannot know how large the results of its calls in flight will be, so the worker looks.
import { LRUCache } from 'lru-cache';
import { failed, type Result } from '../core/failure.js';
import { jsonBytes, type Json } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import { MAX_HISTORY_BYTES, RESERVED_RESULT_BYTES } from '../format/limits.js';
import { currentClient, currentRun, currentRunHandle } from './current-activity.js';

const TRACKED_RUNS = 10_000;
/** Well within the slack that the server's timeout leaves a tool. */
const PATIENCE_MS = 60_000;

/** Keeps a wide fan-out with large results from taking a history past the size at which the server ends the run. */
export class HistoryGuard {
  /** The size of each run's history once the results that this worker has let through are in it. */
  private readonly promised = new LRUCache<string, number>({ max: TRACKED_RUNS });

  async admit(tool: string, result: Result<Json>): Promise<Result<Json>> {
    const bytes = jsonBytes(result);
    if (bytes <= RESERVED_RESULT_BYTES) return result;
    const { runId } = currentRun();
    // The tool has run, so a server that does not answer must not cost its result.
    const described = await currentClient()
      .withDeadline(Date.now() + PATIENCE_MS, () => currentRunHandle().describe())
      .catch(() => undefined);
    const size = Math.max(described?.historySize ?? 0, this.promised.get(runId) ?? 0) + bytes;
    if (size > MAX_HISTORY_BYTES) {
      return failed(
        'HistoryTooLarge',
        `"${tool}" ran, but its result of ${formatBytes(bytes)} would take the history past ${formatBytes(MAX_HISTORY_BYTES)}. ` +
          'Make such calls in a parallelMap with a lower concurrency, or return references to the data.',
      );
    }
    this.promised.set(runId, size);
    return result;
  }
}
