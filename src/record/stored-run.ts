// An agent's run as a whole: its segments in order, and its sub-agents.
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { unknownRun, type SegmentLocator } from './histories.js';
import { continuedFrom, readSegment, type HistoryStore, type Segment, type SegmentReader } from './segment.js';

export interface StoredRun {
  readonly namespace: string;
  /** Joined by continue-as-new, oldest first. The store may lack the oldest. */
  readonly segments: readonly Segment[];
  readonly last: Segment;
  /** By workflow id. */
  readonly subAgents: ReadonlyMap<string, StoredRun>;
}

/** An agent marks its first command. One that has issued none may still be an agent. */
function isForeign({ format, calls, children, timers, end }: Segment): boolean {
  return format === undefined && (calls.length + children.length + timers.length > 0 || end?.status === 'completed');
}

async function around(namespace: string, reader: SegmentReader, known: Segment): Promise<StoredRun> {
  const { workflowId } = known;
  const read = async (runId?: string) => (runId ? reader({ workflowId, runId }) : undefined);
  const segments = [known];
  for (let before = await read(continuedFrom(known)); before; before = await read(continuedFrom(before)))
    segments.unshift(before);
  for (let next = await read(known.end?.nextRunId); next; next = await read(next.end?.nextRunId)) segments.push(next);

  const subAgents = new Map<string, StoredRun>();
  await Promise.all(
    segments
      .flatMap(({ children }) => children)
      .map(async ({ workflowId, runId }) => {
        const first = runId && (await reader({ workflowId, runId }));
        if (first && !isForeign(first)) subAgents.set(workflowId, await around(namespace, reader, first));
      }),
  );
  return { namespace, segments, last: segments.at(-1) ?? known, subAgents };
}

export async function loadRun(
  store: HistoryStore,
  run: SegmentLocator,
  reader: SegmentReader = (locator) => readSegment(store, locator),
): Promise<StoredRun> {
  const known = await reader(run);
  if (!known) throw unknownRun(run.runId ? `${run.workflowId} (${run.runId})` : run.workflowId);
  refuseForeign(known);
  return around(store.namespace, reader, known);
}

export function refuseForeign(segment: Segment): void {
  if (!isForeign(segment)) return;
  throw new AgentError(
    'InvalidHistory',
    `${preview(segment.workflowId)} is a run of the workflow ${preview(segment.agent)}, which is not a Polder agent. Use Temporal's own tools for it.`,
  );
}

/** The run's segments, and then those of its sub-agents at any depth. */
export function everySegment(run: StoredRun): Segment[] {
  return [...run.segments, ...[...run.subAgents.values()].flatMap(everySegment)];
}
