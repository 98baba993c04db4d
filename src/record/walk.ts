// Finds every segment that belongs to a run: its own, its sub-agents', and those that resets and retries have left behind.
import { setTimeout as delay } from 'node:timers/promises';
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import type { SegmentRef } from '../format/calls.js';
import { pathOfVisit, visitOfCall } from '../format/ids.js';
import type { StoredEntry } from '../format/ledger.js';
import { GRPC, grpcStatus } from '../host/grpc.js';
import { isWrite, readingsIn } from './calls.js';
import type { ChildRecord, Reset } from './facts.js';
import { continuedFrom, readSegment, serverStore, type Segment, type SegmentReader } from './segment.js';
import { amongIds } from './id-query.js';

/** A workflow task in one of the root's segments. */
export interface Position {
  runId: string;
  task: number;
}

/** Where, as the root sees it, a sub-agent runs. */
export interface Origin {
  node: string;
  visit: string;
  position: Position;
}

/** `live`: it is part of the run as it stands now, and has not been left behind. */
interface Placed {
  live: boolean;
  origin?: Origin;
}

export interface Sighting extends Placed {
  segment: Segment;
  /** The segment before it is not among those found. */
  isFirst?: boolean;
}

/** A history that the server no longer has. `at` is when it was left behind. */
export interface Gap extends Placed {
  what: string;
  at: number;
  /** The reset that left it behind, if it is that reset's base. */
  reset?: Reset;
}

/** A sub-agent whose history was not read, because its parent's holds its entries. */
export interface Report extends Placed {
  entries: StoredEntry[];
  at: number;
  holder: string;
}

export interface WalkOptions {
  /** The oldest of the run's own segments to read. The default is its first. */
  backTo?: string;
  /** Whether to take a sub-agent's entries from its parent where that has them, and leave its history unread. */
  useReports?: boolean;
  /** Waits until the server's listing has caught up with the latest reset. */
  awaitListing?: boolean;
  read?: SegmentReader;
}

export type Found = Sighting | Gap | Report;

const ACTIVITY_SCHEDULED = 1;
const LISTING_TRIES = 50;
const LISTING_RETRY_MS = 200;
const NOT_OFFERED: readonly unknown[] = [GRPC.permissionDenied, GRPC.unimplemented];

/** A sub-agent's entries as its parent's history holds them, if it holds them all. */
function reportOf(parent: Segment, child: ChildRecord): Pick<Report, 'entries' | 'at'> | undefined {
  if (!child.end) return undefined;
  if (child.end.entries) return { entries: child.end.entries, at: child.end.at };
  const read = readingsIn(parent).find((one) => one.child === child.workflowId && one.reading.complete);
  return read && { entries: read.reading.entries, at: read.at };
}

class Walk {
  private readonly seen = new Set<string>();
  /** Followed after all that is live, since a reset run shares its start, and sub-agents from then, with its base. */
  private readonly leftBehind: (Omit<Gap, 'live'> & SegmentRef)[] = [];
  private readonly read: SegmentReader;

  constructor(
    private readonly client: Client | undefined,
    private readonly options: WalkOptions,
  ) {
    const store = client && serverStore(client);
    this.read = options.read ?? (async (locator) => store && readSegment(store, locator));
  }

  async *from(tip: Segment): AsyncGenerator<Found> {
    yield* this.line(tip, { live: true }, this.options.backTo);
    for (let next = this.leftBehind.shift(); next; next = this.leftBehind.shift()) {
      const { workflowId, runId, origin } = next;
      if (this.seen.has(runId)) continue;
      this.seen.add(runId);
      const segment = await this.read({ workflowId, runId });
      if (!segment) {
        yield { ...next, live: false };
        continue;
      }
      yield* this.visit({ segment, live: false, origin });
      if (segment.end?.nextRunId) this.leaveBehind(segment, segment.end.nextRunId, segment.end.at, origin);
    }
  }

  private leaveBehind({ workflowId }: Segment, runId: string, at: number, origin?: Origin, reset?: Reset): void {
    this.leftBehind.push({ workflowId, runId, at, origin, reset, what: `the history ${runId} of ${workflowId}` });
  }

  /** A segment, and those that continued as it. */
  private async *line(tip: Segment, placed: Placed, backTo?: string): AsyncGenerator<Found> {
    const { workflowId } = tip;
    for (let segment: Segment | undefined = tip; segment;) {
      const { startedAt } = segment;
      const runId: string = segment.runId;
      const previousId = await this.continuedFrom(segment);
      const goesOn = previousId !== undefined && runId !== backTo;
      const previous: Segment | undefined = goesOn ? await this.read({ workflowId, runId: previousId }) : undefined;
      this.seen.add(runId).add(previousId ?? runId);
      yield* this.visit({ segment, ...placed, isFirst: !previous });
      if (goesOn && !previous) yield { ...placed, at: startedAt, what: `the start of ${workflowId}` };
      segment = previous;
    }
  }

  /** A retry starts from the arguments of the attempt that failed, so it continues what the first attempt did. */
  private async continuedFrom(segment: Segment): Promise<string | undefined> {
    let attempt: Segment | undefined = segment;
    while (attempt?.options.continued && attempt.attempt > 1)
      attempt = await this.read({ workflowId: segment.workflowId, runId: attempt.previousRunId });
    return attempt && continuedFrom(attempt);
  }

  private async *visit(sighting: Sighting): AsyncGenerator<Found> {
    const { segment, origin } = sighting;
    const { resets, attempt, previousRunId, startedAt } = segment;
    await this.markUnstarted(segment);
    yield sighting;

    if (attempt > 1 && previousRunId) this.leaveBehind(segment, previousRunId, startedAt, origin);
    for (const reset of resets)
      for (const runId of [reset.baseRunId, ...(reset.note?.abandoned ?? [])])
        this.leaveBehind(segment, runId, reset.at, origin, reset);
    const lastReset = resets.at(-1);
    if (lastReset && sighting.live)
      for (const runId of await this.listedBeside(segment, lastReset.at))
        this.leaveBehind(segment, runId, lastReset.at, origin);
    for (const child of segment.children) yield* this.child(sighting, child);
  }

  private async *child({ segment, live, origin: outer }: Sighting, child: ChildRecord): AsyncGenerator<Found> {
    const { workflowId, runId } = child;
    const started = segment.journal.find(
      ({ entry }) => entry.type === 'child' && entry.workflowId === workflowId,
    )?.entry;
    const neverStarted = !runId && (child.end !== undefined || !segment.end);
    if (started?.type !== 'child' || neverStarted || this.seen.has(`child ${runId}`)) return;
    if (runId) this.seen.add(`child ${runId}`);

    const visit = visitOfCall(started.visit);
    const origin: Origin = outer
      ? { ...outer, node: `${outer.node}/${pathOfVisit(visit)}`, visit: `${outer.visit}/${visit}` }
      : { node: pathOfVisit(visit), visit, position: { runId: segment.runId, task: child.task } };
    const report = this.options.useReports && reportOf(segment, child);
    if (report) {
      yield { ...report, live, origin, holder: segment.workflowId };
      return;
    }

    const tip = await this.tipOf(segment, child);
    if (tip) yield* this.line(tip, { live, origin });
    else if (runId) yield { live, origin, at: segment.end?.at ?? Infinity, what: `the sub-agent ${workflowId}` };
  }

  /** A sub-agent's latest segment. Its id is used again when its parent goes back, so the latest may be another's. */
  private async tipOf(parent: Segment, { workflowId, runId }: ChildRecord): Promise<Segment | undefined> {
    const latest = await this.read({ workflowId });
    // Without a run id, the parent was stopped before it had learnt that the sub-agent started.
    if (runId ? latest?.firstRunId === runId : latest?.parentRunId === parent.runId) return latest;
    let tip = runId ? await this.read({ workflowId, runId }) : undefined;
    while (tip?.end?.nextRunId) tip = await this.read({ workflowId, runId: tip.end.nextRunId });
    return tip;
  }

  /** Segments that no history links to, such as the first of two resets of one segment. */
  private async listedBeside(segment: Segment, until: number): Promise<string[]> {
    const { workflowId, runId, firstRunId, startedAt } = segment;
    for (let tries = 1; ; tries++) {
      const listed = await this.list(workflowId);
      if (!listed) return [];
      // A listing lags. Once it shows this segment, it shows those that were started before it.
      if (!this.options.awaitListing || listed.some((info) => info.runId === runId)) {
        return listed
          .filter(({ raw }) => !raw.firstRunId || raw.firstRunId === firstRunId)
          .filter(
            ({ startTime, closeTime }) =>
              startTime.getTime() <= until && (closeTime?.getTime() ?? Infinity) > startedAt,
          )
          .map((info) => info.runId);
      }
      if (tries === LISTING_TRIES) throw new Error(`The server's listing does not show the run ${runId} yet.`);
      await delay(LISTING_RETRY_MS);
    }
  }

  /** Undefined if the server offers no listing to this client. The links in the histories remain. */
  private async list(workflowId: string): Promise<WorkflowExecutionInfo[] | undefined> {
    if (!this.client) return undefined;
    const listed: WorkflowExecutionInfo[] = [];
    try {
      for await (const info of this.client.workflow.list({ query: amongIds('WorkflowId', [workflowId]) }))
        if (info.workflowId === workflowId) listed.push(info);
    } catch (error) {
      if (NOT_OFFERED.includes(grpcStatus(error))) return undefined;
      throw error;
    }
    return listed;
  }

  /** The history does not say whether a call with no end had started, but the segment's description does. */
  private async markUnstarted({ workflowId, runId, calls, end }: Segment): Promise<void> {
    const open = calls.filter((call) => !call.end && isWrite(call));
    if (!end || open.length === 0 || !this.client) return;
    const { namespace } = this.client.options;
    const { pendingActivities } = await this.client.workflowService.describeWorkflowExecution({
      namespace,
      execution: { workflowId, runId },
    });
    for (const call of open) {
      const pending = pendingActivities.find(({ activityId }) => activityId === call.id);
      if (Number(pending?.state) === ACTIVITY_SCHEDULED && pending?.attempt === 1 && !pending.lastStartedTime)
        call.unstarted = true;
    }
  }
}

/** From the run's latest segment on. Each is read, handed over and let go, so that a long run fits in memory. A file has no client, and gives `read`. */
export function walkRun(client: Client | undefined, tip: Segment, options: WalkOptions = {}): AsyncGenerator<Found> {
  return new Walk(client, options).from(tip);
}
