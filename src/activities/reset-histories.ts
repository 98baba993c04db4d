// The worker's memory of the histories that resets left behind.
import { Context } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import { hashJson } from '../core/hash.js';
import type { ActivityInput, RunRef, ToolInput, ToolOutput } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';
import { readRun } from '../record/decode-run.js';
import { abandonedRuns } from '../record/resets/abandoned-runs.js';
import { decisionOf, EarlierCalls, outcomeOf, type EarlierCall } from '../record/resets/earlier-calls.js';
import type { RunRecord } from '../record/run-record.js';
import { currentRun } from './current-activity.js';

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
  readonly previous?: RunRef;
}

function resultsOf(run: RunRecord): RunResults {
  const results = new Map<string, string>();
  const reached = new Set<string>();
  const standIns = new Map<string, string[]>();
  for (const call of run.calls) {
    const { key } = call.input;
    if (!key) continue;
    reached.add(key);
    const standsFor = (call.end?.output as ToolOutput | undefined)?.standsFor;
    if (standsFor)
      standIns.set(standsFor, [...(standIns.get(standsFor) ?? []), hashJson((call.input as ToolInput).args)]);
    const result = call.type === ACTIVITY.request ? decisionOf(run, call) : call.end?.output;
    if (result && outcomeOf(run, call) !== 'none') results.set(key, JSON.stringify(result));
  }
  const { workflowId, previousRunId, options } = run;
  const previous = previousRunId && options.resumed ? { workflowId, runId: previousRunId } : undefined;
  return { results, reached, standIns, previous };
}

/** The reset runs that the current activity's run is, continues or is a sub-agent of, oldest first. */
export function resetRuns({ run }: ActivityInput): RunRef[] {
  const own = currentRun();
  return [...(run.resumed ?? []), ...(own.runId === run.original ? [] : [own])];
}

// An entry that is pushed out while it is read must still reach those who wait for it.
const EXPIRY = { ttl: KEPT_FOR_MS, ttlAutopurge: true, updateAgeOnGet: true, ignoreFetchAbort: true };

export class ResetHistories {
  private readonly indexes = new LRUCache<string, EarlierCalls, RunRef[]>({
    ...EXPIRY,
    maxSize: MAX_INDEX_BYTES,
    sizeCalculation: ({ size }) => Math.min(MAX_INDEX_BYTES, (size + 1) * BYTES_PER_CALL),
    fetchMethod: (_runIds, _stale, { context }) => this.index(context),
  });

  private readonly runs = new LRUCache<string, RunResults, RunRef>({
    ...EXPIRY,
    maxSize: MAX_RESULT_BYTES,
    sizeCalculation: ({ results, reached }) =>
      [...results.values()].reduce((bytes, text) => bytes + 2 * text.length, (reached.size + 1) * BYTES_PER_CALL),
    fetchMethod: async (_runId, _stale, { context }) => {
      const run = await readRun(Context.current().client, context);
      return run && resultsOf(run);
    },
  });

  private async index(roots: readonly RunRef[]): Promise<EarlierCalls> {
    const { client } = Context.current();
    const calls = new EarlierCalls();
    for (const ref of roots) {
      const root = await readRun(client, ref);
      if (!root) continue;
      calls.addResets(root.resets);
      for await (const run of abandonedRuns(client, root, [], root.resets.at(-1)?.at ?? 0)) {
        calls.add(run);
        this.runs.set(run.runId, resultsOf(run));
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
  async result<T>({ run, key }: EarlierCall): Promise<T | undefined> {
    const text = (await this.runs.fetch(run.runId, { context: run }))?.results.get(key);
    return text === undefined ? undefined : (JSON.parse(text) as T);
  }

  /** Those of the calls that the current run has not come to since its reset. */
  async notReached(calls: readonly EarlierCall[]): Promise<SkippedCall[]> {
    const own = await readRun(Context.current().client, currentRun());
    let left: SkippedCall[] = [...calls];
    for (let run = own && resultsOf(own); run;) {
      const { reached, standIns, previous } = run;
      left = left
        .filter(({ key, argsHash = '' }) => !reached.has(key) && !standIns.get(key)?.includes(argsHash))
        .map((call) => (standIns.has(call.key) ? { ...call, replaced: true } : call));
      if (left.length === 0 || !previous) return left;
      run = await this.runs.fetch(previous.runId, { context: previous });
    }
    // Part of the run's past is gone, and the reset with it: the run has long since moved on.
    return [];
  }
}
