// The runs of one task queue on a server.
import { WorkflowNotFoundError, type Client, type WorkflowExecutionInfo } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { AgentClient } from '../../client/agent-client.js';
import { openRequests } from '../../client/open-requests.js';
import { isOpen, RunLink } from '../../client/run-link.js';
import { awaitableLater } from '../../core/awaitable.js';
import { toJsonText } from '../../core/text.js';
import { addUsage, NO_USAGE, type UsageTotal } from '../../core/usage.js';
import type { Labels } from '../../format/labels.js';
import type { HumanRequest } from '../../format/people.js';
import { memoOf } from '../../format/workflow.js';
import { patient } from '../../host/patient-client.js';
import type { SegmentLocator } from '../../record/histories.js';
import { surveyLedger } from '../../record/ledger.js';
import type { ListOptions, RunSummary } from '../../record/list-runs.js';
import { Listing, type Listed } from '../../record/listing.js';
import { readSegment, serverStore, type HistoryStore, type Segment, type SegmentReader } from '../../record/segment.js';
import { loadRun, refuseForeign } from '../../record/stored-run.js';
import { usageOfListed } from '../../record/usage-report.js';
import { CACHED_SEGMENT_CHARACTERS, LOOKS_AT_ONCE } from '../limits.js';
import type { OfRun, Session } from '../shapes.js';
import type { User } from '../user.js';
import { noSuchRun, type FoundRun, type RunSelection, type RunSource } from './source.js';

/** Polder's own workflow types, workflow ids and topics. */
export function isReserved(name: string): boolean {
  return name.startsWith('polder.');
}

function aboutRun(info: Omit<WorkflowExecutionInfo, 'raw'>): OfRun {
  return { runId: info.workflowId, agent: info.type, startedAt: info.startTime.getTime(), labels: memoOf(info).labels };
}

/** The workflow's latest segment or a named one, if it is there, and is one of the user's. */
export async function describeFor(
  user: User,
  { client, taskQueue }: AgentClient,
  { workflowId, runId }: SegmentLocator,
): ReturnType<RunLink['find']> {
  try {
    const found = await patient(client).workflow.getHandle(workflowId, runId).describe();
    const isSeen = found.taskQueue === taskQueue && !isReserved(found.type) && user.sees(memoOf(found).labels);
    return isSeen ? found : undefined;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

export class ServerSource implements RunSource {
  readonly about: Session['source'];
  private readonly temporal: Client;
  /** A closed segment never changes, and a long run is mostly made of those. */
  private readonly closed = new LRUCache<string, Segment>({
    maxSize: CACHED_SEGMENT_CHARACTERS,
    sizeCalculation: (segment) => toJsonText(segment).length,
  });

  constructor(private readonly agentClient: AgentClient) {
    this.temporal = patient(agentClient.client);
    this.about = { kind: 'server', namespace: this.temporal.options.namespace, taskQueue: agentClient.taskQueue };
  }

  client(): AgentClient {
    return this.agentClient;
  }

  private reader(store: HistoryStore): SegmentReader {
    return async (locator) => {
      const known = this.closed.get(JSON.stringify([locator.workflowId, locator.runId]));
      if (known) return known;
      const segment = await readSegment(store, locator);
      // The raw events are only for replays and exports, and take most of the room.
      if (segment?.end)
        this.closed.set(JSON.stringify([segment.workflowId, segment.runId]), { ...segment, events: [] });
      return segment;
    };
  }

  async find(id: string, user: User): Promise<FoundRun> {
    const described = await describeFor(user, this.agentClient, { workflowId: id });
    if (!described) throw noSuchRun(id);
    const tip = { workflowId: id, runId: described.runId };
    const store = serverStore(this.temporal);
    const read = this.reader(store);
    const readLatest: SegmentReader = async (locator) =>
      locator.workflowId !== id || locator.runId === tip.runId ? read(locator) : undefined;
    return {
      id,
      segmentId: tip.runId,
      about: aboutRun(described),
      open: isOpen(described),
      stored: (latest) => loadRun(store, tip, latest ? readLatest : read),
      ledger: async () => {
        const segment = await read(tip);
        if (!segment) throw noSuchRun(id);
        refuseForeign(segment);
        return surveyLedger(this.temporal, segment, { read });
      },
      requests: async () => (isOpen(described) ? this.agentClient.get(id).pending() : []),
    };
  }

  list(options: ListOptions): Promise<RunSummary[]> {
    return this.agentClient.list(options);
  }

  async requests(filter: { labels?: Labels; assignee?: string }): Promise<(HumanRequest & OfRun)[]> {
    const link = (id: string): RunLink => new RunLink(this.temporal, id);
    const { requests, rows } = await openRequests(this.temporal, this.agentClient.taskQueue, link, filter);
    const runs = new Map(rows.map((info) => [info.workflowId, aboutRun(info)]));
    return requests.flatMap((request) => {
      const run = runs.get(request.runId);
      return run ? [{ ...request, ...run }] : [];
    });
  }

  async usage(selection: RunSelection, limit: number): Promise<{ startedAt: number; used: UsageTotal }[]> {
    const store = serverStore(this.temporal);
    async function count(listed: Listed): Promise<{ startedAt: number; used: UsageTotal }> {
      const byModel = await usageOfListed(store, listed);
      const used = byModel.reduce<UsageTotal>((sum, [, more]) => addUsage(sum, more), NO_USAGE);
      return { startedAt: listed.info.startTime.getTime(), used };
    }
    const inTurn = pLimit(LOOKS_AT_ONCE);
    const counting: ReturnType<typeof count>[] = [];
    for await (const listed of new Listing(this.temporal, this.agentClient.taskQueue, { ...selection, limit }).runs())
      if (counting.push(awaitableLater(inTurn(count, listed))) === limit) break;
    return Promise.all(counting);
  }
}
