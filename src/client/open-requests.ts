// The open requests of many runs, from one listing.
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import { checkedLabels, hasLabels } from '../format/labels.js';
import { MAX_LISTED_WAITS } from '../format/limits.js';
import { shownRequest, type HumanRequest } from '../format/people.js';
import { memoOf } from '../format/workflow.js';
import { labelConditions } from '../host/label-index.js';
import { IS_OPEN, onTaskQueue } from '../record/listing.js';
import { ownRequests } from './requests.js';
import type { RunLink } from './run-link.js';

const LOOKS_AT_ONCE = 8;

/** Which requests to list. */
export interface RequestFilter {
  /** Only those of runs that have all of these. */
  labels?: Record<string, string>;
  assignee?: string;
}

/** `client.get(runId)` answers it. */
export type OpenRequest = HumanRequest & { runId: string };

/** Those of the run that started last come first. `rows` are the open runs and sub-agents that were looked at. */
export async function openRequests(
  client: Client,
  taskQueue: string,
  link: (id: string) => RunLink,
  { labels: given, assignee }: RequestFilter,
): Promise<{ requests: OpenRequest[]; rows: WorkflowExecutionInfo[] }> {
  const labels = checkedLabels(given);
  async function requestsOf(info: WorkflowExecutionInfo): Promise<OpenRequest[]> {
    const { waiting = [], requests, place } = memoOf(info);
    const { runId = info.workflowId, idPrefix = '', nodePrefix = '' } = place ?? {};
    // A run with an assignee says so in its memo, and a full list of waits may have left a request out.
    const mayWait = waiting.some(({ kind }) => kind !== 'message') || waiting.length === MAX_LISTED_WAITS;
    const mustAsk = requests === 'tooLarge' || (!requests && mayWait && assignee === undefined);
    const own = mustAsk ? await ownRequests(link(info.workflowId), info.runId) : (requests ?? []).map(shownRequest);
    return own.map((request) => ({ ...request, id: idPrefix + request.id, node: nodePrefix + request.node, runId }));
  }

  const rows: WorkflowExecutionInfo[] = [];
  const condition = [IS_OPEN, ...(await labelConditions(client, labels))].join(' AND ');
  for await (const info of onTaskQueue(client, taskQueue, condition))
    if (hasLabels(memoOf(info).labels, labels)) rows.push(info);
  const inTurn = pLimit(LOOKS_AT_ONCE);
  const found = await Promise.all(rows.map((info) => inTurn(requestsOf, info)));
  return { requests: found.flat().filter((request) => assignee === undefined || request.assignee === assignee), rows };
}
