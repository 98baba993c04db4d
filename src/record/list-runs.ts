import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import type { UsageTotal } from '../core/usage.js';
import { CHECK_SETTLEMENT } from '../format/names.js';
import { memoOf, type Wait } from '../format/workflow.js';
import { blockageOf, blockedBySubAgent } from './blockage.js';
import type { Ending } from './facts.js';
import { addFact, emptySegment, type Segment } from './segment.js';

const DEFAULT_LIMIT = 50;
const LOOKS_AT_ONCE = 8;

/** How a run stands. `timedOut` is Temporal's workflow timeout: an agent's own `timeout` fails the run. */
export type RunStanding = 'running' | 'completed' | 'failed' | 'cancelled' | 'terminated' | 'timedOut';

/** A run as a listing shows it. Times are in milliseconds since 1970. */
export interface RunSummary {
  id: string;
  agent: string;
  status: RunStanding;
  startedAt: number;
  endedAt?: number;
  /** What it and its sub-agents wait for people to do. */
  waiting: Wait[];
  /** Why it cannot go on: its workflow task, or that of a sub-agent, keeps failing. */
  blocked?: string;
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

/** How a run stands by its latest segment. `inspect` says the same of the whole history. */
export function summaryOf({ workflowId: id, agent, startedAt, memos, end }: Segment): RunSummary {
  const { waiting = [], usage } = memos.at(-1)?.memo ?? {};
  if (!end || end.status === 'continued') return { id, agent, status: 'running', startedAt, waiting };
  return { id, agent, status: end.status, startedAt, waiting: [], endedAt: end.at, usage: usage?.total };
}

const ENDINGS: Partial<Record<WorkflowExecutionInfo['status']['name'], Ending['status']>> = {
  COMPLETED: 'completed',
  FAILED: 'failed',
  CANCELLED: 'cancelled',
  TERMINATED: 'terminated',
  TIMED_OUT: 'timedOut',
};

/** A row of a listing holds a segment's start, its latest memo and its end, so no history need be read. */
function listedSegment(info: WorkflowExecutionInfo): Segment {
  const { workflowId, runId, taskQueue, type: agent, startTime, closeTime } = info;
  const ids = { workflowId, runId, originalRunId: runId, firstRunId: info.raw.firstRunId ?? runId };
  const segment = emptySegment({
    ...ids,
    agent,
    taskQueue,
    startedAt: startTime.getTime(),
    attempt: 1,
    delayed: false,
  });
  const here = { eventId: info.historyLength, task: 0, at: (closeTime ?? startTime).getTime() };
  addFact(segment, { ...here, type: 'memo', memo: memoOf(info) });
  const status = ENDINGS[info.status.name];
  if (status) addFact(segment, { ...here, type: 'ended', ending: { status } });
  return segment;
}

/** By the search attributes that every server has. */
export function onTaskQueue(
  client: Client,
  taskQueue: string,
  condition: string,
): AsyncIterable<WorkflowExecutionInfo> {
  return client.workflow.list({
    query: `TaskQueue = ${JSON.stringify(taskQueue)} AND WorkflowType != "${CHECK_SETTLEMENT}" AND ${condition}`,
  });
}

export const IS_OPEN = 'ExecutionStatus = "Running"';
const HAS_ENDED = 'ExecutionStatus != "Running" AND ExecutionStatus != "ContinuedAsNew"';

/** A run, with its open segments: its own first, and then those of its sub-agents. */
interface Listed {
  run: RunSummary;
  open: WorkflowExecutionInfo[];
}

async function openRuns(client: Client, taskQueue: string): Promise<Listed[]> {
  const roots: WorkflowExecutionInfo[] = [];
  const subAgents = new Map<string, WorkflowExecutionInfo[]>();
  for await (const info of onTaskQueue(client, taskQueue, IS_OPEN)) {
    const root = info.rootExecution?.workflowId || info.workflowId;
    if (info.parentExecution) subAgents.set(root, [...(subAgents.get(root) ?? []), info]);
    else roots.push(info);
  }
  return roots.map((info) => {
    const open = [info, ...(subAgents.get(info.workflowId) ?? [])];
    const waiting = open.flatMap((each) => memoOf(each).waiting ?? []);
    return { run: { ...summaryOf(listedSegment(info)), waiting }, open };
  });
}

async function* latestRuns(client: Client, taskQueue: string, openOnly: boolean): AsyncGenerator<Listed> {
  const open = await openRuns(client, taskQueue);
  yield* open;
  if (openOnly) return;
  const seen = new Set(open.map(({ run }) => run.id));
  for await (const info of onTaskQueue(client, taskQueue, HAS_ENDED)) {
    if (info.parentExecution || seen.has(info.workflowId)) continue;
    seen.add(info.workflowId);
    yield { run: summaryOf(listedSegment(info)), open: [] };
  }
}

/** A blocked run can write no memo, so no listing shows it. */
async function withBlockage(client: Client, { run, open }: Listed): Promise<RunSummary> {
  for (const { workflowId, runId } of open) {
    const reason = await blockageOf(client, { workflowId, runId });
    if (reason !== undefined)
      return { ...run, blocked: workflowId === run.id ? reason : blockedBySubAgent(workflowId, reason) };
  }
  return run;
}

/** Open runs first, and then the latest to end. Each id is listed once, as it stands now, and sub-agents are not. */
export async function listRuns(client: Client, taskQueue: string, options: ListOptions = {}): Promise<RunSummary[]> {
  const { agent, status, waiting = false, limit = DEFAULT_LIMIT } = options;
  const found: Listed[] = [];
  for await (const listed of latestRuns(client, taskQueue, waiting || status === 'running')) {
    if (found.length >= limit) break;
    const { run } = listed;
    const fits = (agent ?? run.agent) === run.agent && (status ?? run.status) === run.status;
    if (fits && (!waiting || run.waiting.length > 0)) found.push(listed);
  }
  const inTurn = pLimit(LOOKS_AT_ONCE);
  return Promise.all(found.map((listed) => inTurn(() => withBlockage(client, listed))));
}
