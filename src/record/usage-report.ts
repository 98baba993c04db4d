// What many runs have used, summed by agent, by model or by a label.
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { awaitableLater } from '../core/awaitable.js';
import { NO_USAGE, addUsage, type UsageTotal } from '../core/usage.js';
import { memoOf } from '../format/workflow.js';
import type { SegmentLocator } from './histories.js';
import type { ListOptions } from './list-runs.js';
import { Listing, type Listed } from './listing.js';
import { readSegment, serverStore, type HistoryStore } from './segment.js';
import { usageOfSegment } from './usage.js';

const READS_AT_ONCE = 8;

type ByModel = readonly (readonly [model: string, total: UsageTotal])[];

/** `group` is null for the runs that lack the label. */
export interface UsageRow extends UsageTotal {
  group: string | null;
  runs: number;
}

/** For a run that has recorded no sum, because it is open or was terminated. */
async function fromHistories(store: HistoryStore, locator: SegmentLocator): Promise<ByModel> {
  let segment = await readSegment(store, locator);
  while (segment?.end?.status === 'continued') {
    const next = await readSegment(store, { ...locator, runId: segment.end.nextRunId });
    if (!next) break;
    segment = next;
  }
  if (!segment) return [];
  const own = Object.entries(usageOfSegment(segment).byModel);
  const unsummed = segment.memos.some(({ memo }) => memo.usage) ? [] : segment.children.filter(({ runId }) => runId);
  const below = await Promise.all(unsummed.map(({ workflowId, runId }) => fromHistories(store, { workflowId, runId })));
  return [...own, ...below.flat()];
}

/** What one run of a listing has used. */
export async function usageOfListed(store: HistoryStore, { info }: Listed): Promise<ByModel> {
  const { usage } = memoOf(info);
  // A segment starts with the memo of the one before it, whose sum is then old.
  const isFinal = usage && ['COMPLETED', 'FAILED', 'CANCELLED'].includes(info.status.name);
  return isFinal
    ? Object.entries(usage.byModel)
    : fromHistories(store, { workflowId: info.workflowId, runId: info.runId });
}

/** The costliest first. `by` is `agent`, `model` or a label's name. */
export async function usageReport(
  client: Client,
  taskQueue: string,
  by: string,
  filter: Pick<ListOptions, 'agent' | 'labels' | 'since' | 'until'>,
): Promise<UsageRow[]> {
  const store = serverStore(client);
  const rows = new Map<string | null, UsageRow>();
  function add(group: string | null, used: ByModel): void {
    const row = rows.get(group) ?? { group, runs: 0, ...NO_USAGE };
    const total = used.reduce<UsageTotal>((sum, [, more]) => addUsage(sum, more), row);
    rows.set(group, { group, ...total, runs: row.runs + 1 });
  }
  async function count(listed: Listed): Promise<void> {
    const { info } = listed;
    const { labels = {} } = memoOf(info);
    const used = await usageOfListed(store, listed);
    if (by !== 'model')
      return add(by === 'agent' ? info.type : Object.hasOwn(labels, by) ? (labels[by] ?? null) : null, used);
    for (const model of new Set(used.map(([name]) => name)))
      add(
        model,
        used.filter(([name]) => name === model),
      );
  }

  const inTurn = pLimit(READS_AT_ONCE);
  const counting: Promise<void>[] = [];
  for await (const listed of new Listing(client, taskQueue, { ...filter, limit: Infinity }).runs())
    counting.push(awaitableLater(inTurn(count, listed)));
  await Promise.all(counting);
  const tokens = (row: UsageRow): number => row.inputTokens + row.outputTokens;
  return [...rows.values()].sort((one, other) => (other.cost ?? 0) - (one.cost ?? 0) || tokens(other) - tokens(one));
}
