// What runs have used, over time.
import { AgentError } from '../../core/failure.js';
import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import { MAX_BUCKETS, MAX_COUNTED_RUNS } from '../limits.js';
import type { Spend } from '../shapes.js';
import type { RunSelection, RunSource } from '../sources/source.js';

const DAY_MS = 86_400_000;
const USUAL_BUCKETS = 30;

function add(sum: Spend['total'], used: UsageTotal): void {
  Object.assign(sum, addUsage(sum, used), { runs: sum.runs + 1 });
}

export async function spendView(source: RunSource, selection: RunSelection, bucketMs: number = DAY_MS): Promise<Spend> {
  const until = selection.until?.getTime() ?? Date.now() + 1;
  const since = selection.since?.getTime() ?? Math.max(0, Math.ceil(until / bucketMs) - USUAL_BUCKETS) * bucketMs;
  const length = Math.max(0, Math.ceil((until - since) / bucketMs));
  if (length > MAX_BUCKETS)
    throw new AgentError(
      'InvalidInput',
      `That is ${length} buckets, and the limit is ${MAX_BUCKETS}. Take a larger bucketMs.`,
    );

  const buckets = Array.from({ length }, (_, index) => ({ start: since + index * bucketMs, runs: 0, ...NO_USAGE }));
  const total = { runs: 0, ...NO_USAGE };
  const runs = await source.usage({ ...selection, since: new Date(since), until: new Date(until) }, MAX_COUNTED_RUNS);
  for (const { startedAt, used } of runs) {
    const bucket = buckets[Math.floor((startedAt - since) / bucketMs)];
    if (!bucket) continue;
    add(bucket, used);
    add(total, used);
  }
  return { bucketMs, buckets, total, partial: runs.length === MAX_COUNTED_RUNS || undefined };
}
