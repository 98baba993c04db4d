// The worker's memory of the histories that resets left behind.
import { Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { hashJson } from '../core/hash.js';
import type { ActivityInput, SegmentRef, ToolInput, ToolOutput } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';
import { decisionOf, outcomeOf } from '../record/calls.js';
import { abandonedRuns } from '../record/resets/abandoned-runs.js';
import { EarlierCalls, type EarlierCall } from '../record/resets/earlier-calls.js';
import { continuedFrom, type Segment } from '../record/segment.js';
import { currentRun, readOwnSegment } from './current-activity.js';

const MAX_INDEX_BYTES = 64_000_000;
const BYTES_PER_CALL = 600;
const MAX_RESULT_BYTES = 128_000_000;
const KEPT_FOR_MS = 10 * 60_000;

/** An earlier call that the run has not come to. `replaced` if a call with other arguments was refused in its place. */
export type SkippedCall = EarlierCall & { readonly replaced?: boolean };

/** What is kept of one run: its results, and the keys of the calls that it has made. */
interface RunResults {
  readonly results: ReadonlyMap<string, string>;
  readonly reached: ReadonlySet<string>;
  /** By the key of an earlier call, the hashes of the arguments of those that stood in for it. */
  readonly standIns: ReadonlyMap<string, readonly string[]>;
  /** The run before it, if that came after a reset too. */
  readonly previous?: SegmentRef;
}

function resultsOf(segment: Segment): RunResults {
  const results = new Map<string, string>();
  const reached = new Set<string>();
  const standIns = new Map<string, string[]>();
  for (const call of segment.calls) {
    const { key } = call.input;
    if (!key) continue;
    reached.add(key);
    const standsFor = (call.end?.output as ToolOutput | undefined)?.standsFor;
    if (standsFor)
      standIns.set(standsFor, [...(standIns.get(standsFor) ?? []), hashJson((call.input as ToolInput).args)]);
    const result = call.type === ACTIVITY.request ? decisionOf(segment, call) : call.end?.output;
    if (result && outcomeOf(segment, call) !== 'none') results.set(key, JSON.stringify(result));
  }
  const { workflowId, options } = segment;
  const previousRunId = continuedFrom(segment);
  const previous = previousRunId && options.resumed ? { workflowId, runId: previousRunId } : undefined;
  return { results, reached, standIns, previous };
}

/** The reset runs that the current activity's run is, continues or is a sub-agent of, oldest first. */
export function resetRuns({ run }: ActivityInput): SegmentRef[] {
  const own = currentRun();
  return [...(run.resumed ?? []), ...(own.runId === run.original ? [] : [own])];
}

// An entry that is pushed out while it is read must still reach those who wait for it.
const EXPIRY = { ttl: KEPT_FOR_MS, ttlAutopurge: true, updateAgeOnGet: true, ignoreFetchAbort: true };

export class ResetHistories {
  private readonly indexes = new LRUCache<string, EarlierCalls, SegmentRef[]>({
    ...EXPIRY,
    maxSize: MAX_INDEX_BYTES,
    sizeCalculation: ({ size }) => Math.min(MAX_INDEX_BYTES, (size + 1) * BYTES_PER_CALL),
    fetchMethod: (_runIds, _stale, { context }) => this.index(context),
  });

  private readonly runs = new LRUCache<string, RunResults, SegmentRef>({
    ...EXPIRY,
    maxSize: MAX_RESULT_BYTES,
    sizeCalculation: ({ results, reached }) =>
      [...results.values()].reduce((bytes, text) => bytes + 2 * text.length, (reached.size + 1) * BYTES_PER_CALL),
    fetchMethod: async (_runId, _stale, { context }) => {
      const segment = await readOwnSegment(context);
      return segment && resultsOf(segment);
    },
  });

  private async index(roots: readonly SegmentRef[]): Promise<EarlierCalls> {
    const { client } = Context.current();
    const calls = new EarlierCalls();
    for (const ref of roots) {
      const root = await readOwnSegment(ref);
      if (!root) continue;
      calls.addResets(root.resets);
      for await (const segment of abandonedRuns(client, root, [], root.resets.at(-1)?.at ?? 0)) {
        calls.add(segment);
        this.runs.set(segment.runId, resultsOf(segment));
      }
    }
    return calls;
  }

  /** Undefined, at no cost, in a run that was never reset. */
  async callsBefore(input: ActivityInput): Promise<EarlierCalls | undefined> {
    const roots = resetRuns(input);
    if (roots.length === 0) return undefined;
    return this.indexes.fetch(roots.map(({ runId }) => runId).join(), { context: roots });
  }

  /** Undefined if the server has dropped the run meanwhile. */
  async result<T>({ segment, key }: EarlierCall): Promise<T | undefined> {
    const text = (await this.runs.fetch(segment.runId, { context: segment }))?.results.get(key);
    return text === undefined ? undefined : (JSON.parse(text) as T);
  }

  /** Those of the calls that the current run has not come to since its reset. */
  async notReached(calls: readonly EarlierCall[]): Promise<SkippedCall[]> {
    const own = await readOwnSegment(currentRun());
    let left: SkippedCall[] = [...calls];
    for (let segment = own && resultsOf(own); segment;) {
      const { reached, standIns, previous } = segment;
      left = left
        .filter(({ key, argsHash = '' }) => !reached.has(key) && !standIns.get(key)?.includes(argsHash))
        .map((call) => (standIns.has(call.key) ? { ...call, replaced: true } : call));
      if (left.length === 0 || !previous) return left;
      segment = await this.runs.fetch(previous.runId, { context: previous });
    }
    // Part of the run's past is gone, and the reset with it: the run has long since moved on.
    return [];
  }
}
