// An agent's run as a whole: its Temporal runs in order, and its sub-agents.
import type { Client } from '@temporalio/client';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { FORMAT } from '../format/names.js';
import { decodeRun, decodingOf, type Decoding } from './decode-run.js';
import { fetchEvents, type HistoryEvent, type RunLocator } from './histories.js';
import { unknownRun } from './run-failures.js';
import type { RunRecord } from './run-record.js';
import pLimit from 'p-limit';

const READS_AT_ONCE = 8;

/** A server, or a file. */
export interface RunSource extends Decoding {
  events(run: RunLocator): Promise<HistoryEvent[] | undefined>;
}

export interface Segment extends RunRecord {
  readonly events: readonly HistoryEvent[];
}

export interface StoredRun {
  readonly namespace: string;
  /** Joined by continue-as-new, oldest first. The source may lack the oldest. */
  readonly segments: readonly Segment[];
  readonly last: Segment;
  /** By workflow id. */
  readonly subAgents: ReadonlyMap<string, StoredRun>;
}

export function serverSource(client: Client): RunSource {
  const limit = pLimit(READS_AT_ONCE);
  return { ...decodingOf(client), events: (run) => limit(() => fetchEvents(client, run)) };
}

export function checkFormat(format: number, what: string): void {
  if (format <= FORMAT) return;
  throw new AgentError(
    'UnsupportedFormat',
    `${what} has format ${format}, and this version of Polder reads up to ${FORMAT}. Upgrade Polder.`,
  );
}

export async function readSegment(source: RunSource, run: RunLocator): Promise<Segment | undefined> {
  const events = await source.events(run);
  if (!events) return undefined;
  const record = await decodeRun(run.workflowId, events, source);
  checkFormat(record.format ?? FORMAT, `The run ${preview(run.workflowId)}`);
  return { ...record, events };
}

/** An agent marks its first command. One that has issued none may still be an agent. */
function isForeign({ format, calls, children, timers, end }: RunRecord): boolean {
  return format === undefined && (calls.length + children.length + timers.length > 0 || end?.status === 'completed');
}

async function around(source: RunSource, known: Segment): Promise<StoredRun> {
  const { workflowId } = known;
  const read = async (runId?: string) => (runId ? readSegment(source, { workflowId, runId }) : undefined);
  const segments = [known];
  let last = known;
  for (let run = await read(known.previousRunId); run; run = await read(run.previousRunId)) segments.unshift(run);
  for (let run = await read(known.end?.nextRunId); run; run = await read(run.end?.nextRunId))
    segments.push((last = run));

  const subAgents = new Map<string, StoredRun>();
  await Promise.all(
    segments
      .flatMap(({ children }) => children)
      .map(async ({ workflowId, runId }) => {
        const first = runId && (await readSegment(source, { workflowId, runId }));
        if (first && !isForeign(first)) subAgents.set(workflowId, await around(source, first));
      }),
  );
  return { namespace: source.namespace, segments, last, subAgents };
}

export async function loadRun(source: RunSource, run: RunLocator): Promise<StoredRun> {
  const known = await readSegment(source, run);
  if (!known) throw unknownRun(run.runId ? `${run.workflowId} (${run.runId})` : run.workflowId);
  if (!isForeign(known)) return around(source, known);
  throw new AgentError(
    'InvalidHistory',
    `${preview(run.workflowId)} is a run of the workflow ${preview(known.agent)}, which is not a Polder agent. Use Temporal's own tools for it.`,
  );
}

/** The run's segments, and then those of its sub-agents at any depth. */
export function everySegment(run: StoredRun): Segment[] {
  return [...run.segments, ...[...run.subAgents.values()].flatMap(everySegment)];
}
