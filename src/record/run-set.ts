// The runs that fit some filters, for whoever reads all their histories.
import type { Client } from '@temporalio/client';
import type { SegmentLocator } from './histories.js';
import type { ListOptions } from './list-runs.js';
import { Listing } from './listing.js';

export type RunFilter = Pick<ListOptions, 'agent' | 'labels' | 'since' | 'until' | 'limit'>;

/** Such as `agent refunds, since 2026-03-31T00:00:00.000Z`. It is empty if there are none. */
export function filterText({ agent, labels = {}, since, until }: RunFilter): string {
  const single = Object.entries({ agent, since: since?.toISOString(), until: until?.toISOString() });
  return [
    ...single.flatMap(([name, value]) => (value === undefined ? [] : [`${name} ${value}`])),
    ...Object.entries(labels).map((label) => `label ${label.join('=')}`),
  ].join(', ');
}

/** In the order of a listing. With no `limit`, all. */
export async function matchingRuns(
  client: Client,
  taskQueue: string,
  { agent, labels, since, until, limit = Infinity }: RunFilter,
  isWanted: (agent: string) => boolean = () => true,
): Promise<SegmentLocator[]> {
  const runs: SegmentLocator[] = [];
  for await (const { info } of new Listing(client, taskQueue, { agent, labels, since, until, limit }).runs())
    if (isWanted(info.type) && runs.push({ workflowId: info.workflowId, runId: info.runId }) >= limit) break;
  return runs;
}
