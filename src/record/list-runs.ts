import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import type { UsageTotal } from '../core/usage.js';
import { memoOf, type Wait } from '../format/workflow.js';
import type { RunStanding } from '../operations/inspect/report.js';

const DEFAULT_LIMIT = 50;

/** A run as a listing shows it. Times are in milliseconds since 1970. */
export interface RunSummary {
  id: string;
  agent: string;
  status: RunStanding;
  startedAt: number;
  endedAt?: number;
  /** What it and its sub-agents wait for people to do. */
  waiting: Wait[];
  /** Once it has ended. */
  usage?: UsageTotal;
}

/** Which runs to list. */
export interface ListOptions {
  agent?: string;
  status?: RunStanding;
  /** Only runs that wait for an answer, an approval or a message. */
  waiting?: boolean;
  /** The default is 50. */
  limit?: number;
}

const STANDINGS: Partial<Record<WorkflowExecutionInfo['status']['name'], RunStanding>> = {
  COMPLETED: 'completed',
  FAILED: 'failed',
  CANCELLED: 'cancelled',
  TERMINATED: 'terminated',
  TIMED_OUT: 'timedOut',
};

function summaryOf(info: WorkflowExecutionInfo, waiting: Wait[]): RunSummary {
  const { workflowId: id, type: agent, startTime, closeTime, status } = info;
  const summary = { id, agent, status: STANDINGS[status.name] ?? 'running', startedAt: startTime.getTime(), waiting };
  return closeTime ? { ...summary, endedAt: closeTime.getTime(), usage: memoOf(info).usage?.total } : summary;
}

/** By the search attributes that every server has. */
export function onTaskQueue(
  client: Client,
  taskQueue: string,
  condition: string,
): AsyncIterable<WorkflowExecutionInfo> {
  return client.workflow.list({ query: `TaskQueue = ${JSON.stringify(taskQueue)} AND ${condition}` });
}

export const IS_OPEN = 'ExecutionStatus = "Running"';
const HAS_ENDED = 'ExecutionStatus != "Running" AND ExecutionStatus != "ContinuedAsNew"';

async function openRuns(client: Client, taskQueue: string): Promise<RunSummary[]> {
  const roots: WorkflowExecutionInfo[] = [];
  const waits = new Map<string, Wait[]>();
  for await (const info of onTaskQueue(client, taskQueue, IS_OPEN)) {
    if (!info.parentExecution) roots.push(info);
    const root = info.rootExecution?.workflowId || info.workflowId;
    waits.set(root, [...(waits.get(root) ?? []), ...(memoOf(info).waiting ?? [])]);
  }
  return roots.map((info) => summaryOf(info, waits.get(info.workflowId) ?? []));
}

async function* latestRuns(client: Client, taskQueue: string, openOnly: boolean): AsyncGenerator<RunSummary> {
  const open = await openRuns(client, taskQueue);
  yield* open;
  if (openOnly) return;
  const seen = new Set(open.map(({ id }) => id));
  for await (const info of onTaskQueue(client, taskQueue, HAS_ENDED)) {
    if (!info.parentExecution && !seen.has(info.workflowId) && seen.add(info.workflowId)) yield summaryOf(info, []);
  }
}

/** Open runs first, and then the latest to end. Each id is listed once, as it stands now, and sub-agents are not. */
export async function listRuns(client: Client, taskQueue: string, options: ListOptions = {}): Promise<RunSummary[]> {
  const { agent, status, waiting = false, limit = DEFAULT_LIMIT } = options;
  const runs: RunSummary[] = [];
  for await (const run of latestRuns(client, taskQueue, waiting || status === 'running')) {
    if (runs.length >= limit) break;
    const fits = (agent ?? run.agent) === run.agent && (status ?? run.status) === run.status;
    if (fits && (!waiting || run.waiting.length > 0)) runs.push(run);
  }
  return runs;
}
