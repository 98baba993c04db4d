// After a long hold of the thread, Temporal has given up on the attempt, or on the workflow task of a local call, and
// drops the result. Each further attempt would hold the thread again, and lose its result again.
import { Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { heldMs } from '../core/held-thread.js';
import { jsonBytes } from '../core/json.js';
import type { ToolInput } from '../format/calls.js';
import { currentRun } from './current-activity.js';
import type { Execution } from './execute-tool.js';

const MAX_BYTES = 32_000_000;
const BYTES_PER_CALL = 500;
const KEPT_FOR_MS = 10 * 60_000;

export class LateResults {
  private readonly kept = new LRUCache<string, Execution>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ result }) => jsonBytes(result) + BYTES_PER_CALL,
    ttl: KEPT_FOR_MS,
    ttlAutopurge: true,
  });

  /** What an earlier attempt at this very call gave on this worker, or else what a new one gives. */
  async orElse({ id, key }: ToolInput, execute: () => Promise<Execution>): Promise<Execution> {
    const call = [currentRun().runId, id ?? Context.current().info.activityId, key].join(' ');
    const earlier = this.kept.get(call);
    if (earlier) return earlier;
    const heldBefore = heldMs();
    const execution = await execute();
    if (heldMs() > heldBefore && !execution.retry) this.kept.set(call, execution);
    return execution;
  }
}
