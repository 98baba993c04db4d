import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import type { UsageTotal } from '../core/usage.js';
import { CHECK_SETTLEMENT } from '../format/names.js';
import { memoOf, type Wait } from '../format/workflow.js';
import { blockageOf, blockedBySubAgent } from './blockage.js';
import type { Ending } from './facts.js';
import { addFact, emptySegment, type Segment } from './segment.js';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { amongIds } from './id-query.js';

const DEFAULT_LIMIT = 50;
const LOOKS_AT_ONCE = 8;
/** Each page's ids go into one more query. */
const MAX_PAGE_SIZE = 200;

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
  pageSize?: number,
): AsyncIterable<WorkflowExecutionInfo> {
  return client.workflow.list({
    query: `TaskQueue = ${JSON.stringify(taskQueue)} AND WorkflowType != "${CHECK_SETTLEMENT}" AND ${condition}`,
    pageSize,
  });
}

export const IS_OPEN = 'ExecutionStatus = "Running"';
const IS_LAST_SEGMENT = 'ExecutionStatus != "ContinuedAsNew"';
const HAS_ENDED = `ExecutionStatus != "Running" AND ${IS_LAST_SEGMENT}`;
const SERVER_STATUS: Record<RunStanding, string> = {
  running: 'Running',
  completed: 'Completed',
  failed: 'Failed',
  cancelled: 'Canceled',
  terminated: 'Terminated',
  timedOut: 'TimedOut',
};

/** A run, with its open segments: its own first, and then those of its sub-agents. */
interface Listed {
  run: RunSummary;
  open: WorkflowExecutionInfo[];
}

/** The server filters, and a page is asked for only when the one before it is used up. */
class Listing {
  private readonly seen = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
    private readonly options: ListOptions & { limit: number },
  ) {}

  async *runs(): AsyncGenerator<Listed> {
    const { status, waiting } = this.options;
    if (status === undefined || status === 'running')
      for await (const page of this.pages(IS_OPEN)) yield* await this.withSubAgents(page);
    if (status === 'running' || waiting) return;
    for await (const page of this.pages(status ? `ExecutionStatus = "${SERVER_STATUS[status]}"` : HAS_ENDED))
      for (const info of await this.withoutSuperseded(page)) yield { run: summaryOf(listedSegment(info)), open: [] };
  }

  private where(condition: string, pageSize?: number): AsyncIterable<WorkflowExecutionInfo> {
    return onTaskQueue(this.client, this.taskQueue, condition, pageSize);
  }

  private async *pages(condition: string): AsyncGenerator<WorkflowExecutionInfo[]> {
    const { agent, waiting, limit } = this.options;
    const ofAgent = agent === undefined ? '' : ` AND WorkflowType = ${JSON.stringify(agent)}`;
    // What a run waits for is in its memo, by which no server can filter.
    const size = waiting ? MAX_PAGE_SIZE : Math.min(Math.ceil(limit), MAX_PAGE_SIZE);
    let page: WorkflowExecutionInfo[] = [];
    for await (const info of this.where(`${condition} AND ParentWorkflowId IS NULL${ofAgent}`, size)) {
      if (this.seen.has(info.workflowId)) continue;
      this.seen.add(info.workflowId);
      if (page.push(info) < size) continue;
      yield page;
      page = [];
    }
    if (page.length > 0) yield page;
  }

  private async withSubAgents(page: readonly WorkflowExecutionInfo[]): Promise<Listed[]> {
    const segments = new Map(page.map((info) => [info.workflowId, [info]]));
    const below = `${IS_OPEN} AND ParentWorkflowId IS NOT NULL AND ${amongIds('RootWorkflowId', [...segments.keys()])}`;
    for await (const info of this.where(below)) segments.get(info.rootExecution?.workflowId ?? '')?.push(info);
    return page.map((info) => {
      const open = segments.get(info.workflowId) ?? [];
      const waiting = open.flatMap((each) => memoOf(each).waiting ?? []);
      return { run: { ...summaryOf(listedSegment(info)), waiting }, open };
    });
  }

  /** A filter may hide that a run was resumed, or its id used again. The server lists the latest first. */
  private async withoutSuperseded(page: WorkflowExecutionInfo[]): Promise<WorkflowExecutionInfo[]> {
    const { agent, status } = this.options;
    if (agent === undefined && status === undefined) return page;
    const unseen = new Set(page.map(({ workflowId }) => workflowId));
    const latest = new Set<string>();
    for await (const { workflowId, runId } of this.where(
      `${IS_LAST_SEGMENT} AND ${amongIds('WorkflowId', [...unseen])}`,
    )) {
      if (unseen.delete(workflowId)) latest.add(runId);
      if (unseen.size === 0) break;
    }
    return page.filter(({ runId }) => latest.has(runId));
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
  const { status, waiting, limit = DEFAULT_LIMIT } = options;
  if (status !== undefined && !Object.hasOwn(SERVER_STATUS, status)) {
    const statuses = Object.keys(SERVER_STATUS).join(', ');
    throw new AgentError('InvalidInput', `No run has the status ${preview(status)}. Use one of: ${statuses}.`);
  }
  if (!(limit > 0)) return [];
  const found: Listed[] = [];
  for await (const listed of new Listing(client, taskQueue, { ...options, limit }).runs()) {
    if (!waiting || listed.run.waiting.length > 0) found.push(listed);
    if (found.length >= limit) break;
  }
  const inTurn = pLimit(LOOKS_AT_ONCE);
  return Promise.all(found.map((listed) => inTurn(() => withBlockage(client, listed))));
}
