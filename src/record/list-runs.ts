import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import type { UsageTotal } from '../core/usage.js';
import { memoOf, type Wait } from '../format/workflow.js';
import { blockageOf, blockedBySubAgent } from './blockage.js';
import type { Ending } from './facts.js';
import { addFact, emptySegment, type Segment } from './segment.js';
import { type Listed, Listing } from './listing.js';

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
  labels?: Record<string, string>;
  /** Temporal's id of its latest segment. `inspect({ runId: segment })` shows an earlier run under an id that was used again. */
  segment?: string;
  /** `list({ after: cursor })` goes on from here. */
  cursor?: string;
}

/** Which runs to list. */
export interface ListOptions {
  agent?: string;
  status?: RunStanding;
  /** Only runs that wait for an answer, an approval, a message or an event. */
  waiting?: boolean;
  /** Only runs that have all of these. */
  labels?: Record<string, string>;
  /** Only runs that started at this time or later, or before `until`. A run starts again when it continues as new. */
  since?: Date;
  until?: Date;
  /** The `cursor` of the last run of the page before. */
  after?: string;
  /** The default is 50. */
  limit?: number;
}

/** How a run stands by its latest segment. `inspect` says the same of the whole history. */
export function summaryOf({ workflowId: id, agent, startedAt, memos, end }: Segment): RunSummary {
  const { waiting = [], usage, labels } = memos.at(-1)?.memo ?? {};
  const run = { id, agent, startedAt, ...(labels && { labels }) };
  if (!end || end.status === 'continued') return { ...run, status: 'running', waiting };
  return { ...run, status: end.status, waiting: [], endedAt: end.at, usage: usage?.total };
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

/** A blocked run can write no memo, so no listing shows it. */
async function blockedIn(client: Client, { info, below }: Listed): Promise<Pick<RunSummary, 'blocked'>> {
  for (const { workflowId, runId } of info.closeTime ? [] : [info, ...below]) {
    const reason = await blockageOf(client, { workflowId, runId });
    if (reason !== undefined) return { blocked: runId === info.runId ? reason : blockedBySubAgent(workflowId, reason) };
  }
  return {};
}

function listedRun({ info, below, cursor }: Listed): RunSummary {
  const run = { ...summaryOf(listedSegment(info)), segment: info.runId, cursor };
  return { ...run, waiting: [...run.waiting, ...below.flatMap((each) => memoOf(each).waiting ?? [])] };
}

/** Open runs first, and then the latest to end. Each run is listed once, as it stands now, and sub-agents are not. */
export async function listRuns(client: Client, taskQueue: string, options: ListOptions = {}): Promise<RunSummary[]> {
  const { waiting, limit = DEFAULT_LIMIT } = options;
  if (!(limit > 0)) return [];
  const found: Listed[] = [];
  for await (const listed of new Listing(client, taskQueue, { ...options, limit }).runs()) {
    if (!waiting || listedRun(listed).waiting.length > 0) found.push(listed);
    if (found.length >= limit) break;
  }
  const inTurn = pLimit(LOOKS_AT_ONCE);
  return Promise.all(
    found.map(async (listed) => ({ ...listedRun(listed), ...(await inTurn(blockedIn, client, listed)) })),
  );
}
