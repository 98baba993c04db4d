// Which rows of Temporal's listing are runs. The server filters, and a page is asked for only when the one before is used up.
import { WorkflowNotFoundError, type Client, type WorkflowExecutionInfo } from '@temporalio/client';
import { AgentError } from '../core/failure.js';
import { parseJson } from '../core/json.js';
import { preview } from '../core/text.js';
import { checkedLabels, hasLabels, type Labels } from '../format/labels.js';
import { CHECK_SETTLEMENT, MAILBOX } from '../format/names.js';
import { memoOf } from '../format/workflow.js';
import { labelConditions } from '../host/label-index.js';
import { amongIds } from './id-query.js';
import type { ListOptions, RunStanding } from './list-runs.js';

type Row = WorkflowExecutionInfo;

/** A run's latest segment, and its open sub-agents. */
export interface Listed {
  info: Row;
  below: Row[];
  cursor: string;
}

/** A place in the order of a listing. */
type Place = [isOpen: boolean, time: string, runId: string];

/** Each page's ids go into one more query. */
const MAX_PAGE_SIZE = 200;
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

/** By the search attributes that every server has. */
export function onTaskQueue(
  client: Client,
  taskQueue: string,
  condition: string,
  pageSize?: number,
): AsyncIterable<Row> {
  const isAgent = `WorkflowType NOT IN ("${CHECK_SETTLEMENT}", "${MAILBOX}")`;
  return client.workflow.list({
    query: `TaskQueue = ${JSON.stringify(taskQueue)} AND ${isAgent} AND ${condition}`,
    pageSize,
  });
}

/** The server orders by nanoseconds, and a `Date` has only milliseconds. */
function placeOf({ raw, runId, closeTime, startTime }: Row): Place {
  const nanos = `${(raw.closeTime ?? raw.startTime)?.nanos ?? 0}`.padStart(9, '0');
  return [!closeTime, (closeTime ?? startTime).toISOString().replace(/\d{3}Z$/, `${nanos}Z`), runId];
}

function placeIn(cursor: string): Place {
  const place = parseJson(Buffer.from(cursor, 'base64url').toString())?.value;
  const time: unknown = Array.isArray(place) && place[1];
  const second = typeof time === 'string' && /^([\d-]{10}T[\d:]{8})\.\d{9}Z$/.exec(time)?.[1];
  if (second && new Date(`${second}Z`).toJSON() === `${second}.000Z`) return place as Place;
  throw new AgentError(
    'InvalidInput',
    `${preview(cursor)} is no cursor of a listing. Take that of the last run that you got.`,
  );
}

function timeCondition(name: 'since' | 'until', time: Date | undefined): string[] {
  if (time === undefined) return [];
  if (!(time instanceof Date) || Number.isNaN(time.getTime()))
    throw new AgentError('InvalidInput', `The option ${name} must be a valid Date, and is ${preview(String(time))}.`);
  return [`StartTime ${name === 'since' ? '>=' : '<'} "${time.toISOString()}"`];
}

export class Listing {
  private readonly labels: Labels | undefined;
  private readonly after: Place | undefined;
  private readonly conditions: string[];
  /** The last row seen of each workflow id. */
  private readonly previous = new Map<string, Row>();
  private readonly firstRunIds = new Map<string, Promise<string>>();

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
    private readonly options: ListOptions & { limit: number },
  ) {
    const { agent, status, labels, since, until, after } = options;
    if (status !== undefined && !Object.hasOwn(SERVER_STATUS, status)) {
      const statuses = Object.keys(SERVER_STATUS).join(', ');
      throw new AgentError('InvalidInput', `No run has the status ${preview(status)}. Use one of: ${statuses}.`);
    }
    this.labels = checkedLabels(labels);
    this.after = after === undefined ? undefined : placeIn(after);
    const ofAgent = agent === undefined ? [] : [`WorkflowType = ${JSON.stringify(agent)}`];
    this.conditions = [...ofAgent, ...timeCondition('since', since), ...timeCondition('until', until)];
  }

  async *runs(): AsyncGenerator<Listed> {
    const { status, waiting } = this.options;
    const listed = (info: Row, below: Row[] = []): Listed => {
      return { info, below, cursor: Buffer.from(JSON.stringify(placeOf(info))).toString('base64url') };
    };
    if ((status ?? 'running') === 'running' && this.after?.[0] !== false) {
      for await (const page of this.pages(IS_OPEN, this.after)) {
        const below = await this.subAgentsOf(page);
        for (const info of page) if (await this.isOwnRun(info)) yield listed(info, below.get(info.workflowId));
      }
    }
    if (status === 'running' || waiting) return;
    const hasEnded = status ? `ExecutionStatus = "${SERVER_STATUS[status]}"` : HAS_ENDED;
    const seesAll = !status && !this.labels && !this.after && this.conditions.length === 0;
    for await (const page of this.pages(hasEnded, this.after?.[0] ? undefined : this.after)) {
      const later = seesAll ? undefined : await this.rowsJustLater(page);
      for (const info of page) if (await this.isOwnRun(info, later?.get(info.runId))) yield listed(info);
    }
  }

  private where(condition: string, pageSize?: number): AsyncIterable<Row> {
    return onTaskQueue(this.client, this.taskQueue, condition, pageSize);
  }

  private async *pages(standing: string, after: Place | undefined): AsyncGenerator<Row[]> {
    const { waiting, limit } = this.options;
    const indexed = await labelConditions(this.client, this.labels);
    const from = after ? [`${after[0] ? 'StartTime' : 'CloseTime'} <= "${after[1]}"`] : [];
    const condition = [standing, 'ParentWorkflowId IS NULL', ...this.conditions, ...indexed, ...from].join(' AND ');
    const size = waiting ? MAX_PAGE_SIZE : Math.min(Math.ceil(limit), MAX_PAGE_SIZE);
    // No server can filter by what is only in the memo, and then many rows are read for few.
    const pageSize = this.labels && indexed.length === 0 ? undefined : size + from.length;
    let page: Row[] = [];
    let isPast = false;
    for await (const info of this.where(condition, pageSize)) {
      const wasShown = after && !isPast && placeOf(info)[1] === after[1];
      isPast ||= info.runId === after?.[2];
      if (wasShown || !hasLabels(memoOf(info).labels, this.labels) || page.push(info) < size) continue;
      yield page;
      page = [];
    }
    if (page.length > 0) yield page;
  }

  private async subAgentsOf(page: readonly Row[]): Promise<Map<string, Row[]>> {
    const below = new Map(page.map(({ workflowId }): [string, Row[]] => [workflowId, []]));
    const condition = `${IS_OPEN} AND ParentWorkflowId IS NOT NULL AND ${amongIds('RootWorkflowId', [...below.keys()])}`;
    for await (const info of this.where(condition)) below.get(info.rootExecution?.workflowId ?? '')?.push(info);
    return below;
  }

  /** By run id, the next later row of the same workflow id, which a filter may hide. The server lists the latest first. */
  private async rowsJustLater(page: readonly Row[]): Promise<Map<string, Row | undefined>> {
    const unseen = new Set(page.map(({ runId }) => runId));
    const [later, previous] = [new Map<string, Row | undefined>(), new Map<string, Row>()];
    const ids = [...new Set(page.map(({ workflowId }) => workflowId))];
    for await (const info of this.where(`${IS_LAST_SEGMENT} AND ${amongIds('WorkflowId', ids)}`)) {
      if (unseen.delete(info.runId)) later.set(info.runId, previous.get(info.workflowId));
      if (unseen.size === 0) break;
      previous.set(info.workflowId, info);
    }
    return later;
  }

  /** A row that a resume or a retry has left behind is no run. One whose id was only used again is. */
  private async isOwnRun(info: Row, hidden?: Row): Promise<boolean> {
    const later = hidden ?? this.previous.get(info.workflowId);
    this.previous.set(info.workflowId, info);
    return !later || (await this.firstRunIdOf(later)) !== (await this.firstRunIdOf(info));
  }

  /** A listing does not have it. */
  private firstRunIdOf({ workflowId, runId }: Row): Promise<string> {
    const describe = async (): Promise<string> => {
      const { raw } = await this.client.workflow.getHandle(workflowId, runId).describe();
      return raw.workflowExecutionInfo?.firstRunId || runId;
    };
    const found =
      this.firstRunIds.get(runId) ??
      describe().catch((error: unknown) =>
        error instanceof WorkflowNotFoundError ? runId : Promise.reject(error as Error),
      );
    this.firstRunIds.set(runId, found);
    return found;
  }
}
