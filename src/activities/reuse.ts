// A reset makes Temporal run again whatever ended after the reset point. Model calls, reads, requests to people and waits
// that timed out get what was recorded for their key instead, or what a person has supplied. Writes are the ledger's.
import { LRUCache } from 'lru-cache';
import type { Json } from '../core/json.js';
import type {
  ActivityInput,
  CallInput,
  ModelInput,
  ModelOutput,
  RequestInput,
  RequestOutput,
  SegmentRef,
  ToolInput,
  ToolOutput,
} from '../format/calls.js';
import type { PublishInput, TakeInput, TakeOutput } from '../format/mailbox.js';
import type { Decision } from '../format/people.js';
import type { SuppliedResult } from '../format/repairs.js';
import { allCalls } from '../record/earlier-calls.js';
import { ReusableCalls, reusableOutput, type TimedOut } from '../record/reusable-calls.js';
import type { Segment } from '../record/segment.js';
import { walkRun } from '../record/walk.js';
import { currentClient, currentRun, readOwnSegment } from './current-activity.js';
import { resetSegments } from './resets.js';

type Activity<Input, Output> = (input: Input) => Promise<Output>;

const MAX_INDEX_BYTES = 64_000_000;
const BYTES_PER_CALL = 600;
const MAX_OUTPUT_BYTES = 128_000_000;
// An entry that is pushed out while it is read must still reach those who wait for it.
const EXPIRY = { ttl: 10 * 60_000, ttlAutopurge: true, updateAgeOnGet: true, ignoreFetchAbort: true };

/** As JSON, by key. */
function outputsOf(segment: Segment): Map<string, string> {
  const outputs = new Map<string, string>();
  for (const call of allCalls(segment)) {
    const output = reusableOutput(segment, call);
    if (call.input.key && output) outputs.set(call.input.key, JSON.stringify(output));
  }
  return outputs;
}

export class Reuse {
  private readonly indexes = new LRUCache<string, ReusableCalls, SegmentRef[]>({
    ...EXPIRY,
    maxSize: MAX_INDEX_BYTES,
    sizeCalculation: ({ size }) => Math.min(MAX_INDEX_BYTES, (size + 1) * BYTES_PER_CALL),
    fetchMethod: (_runIds, _stale, { context }) => this.index(context),
  });
  private readonly outputs = new LRUCache<string, Map<string, string>, SegmentRef>({
    ...EXPIRY,
    maxSize: MAX_OUTPUT_BYTES,
    sizeCalculation: (outputs) =>
      [...outputs.values()].reduce((bytes, text) => bytes + 2 * text.length, BYTES_PER_CALL),
    fetchMethod: async (_runId, _stale, { context }) => {
      const segment = await readOwnSegment(context);
      return segment && outputsOf(segment);
    },
  });

  /** `learn` is given each reply and result that is reused, which the next prompt names by its hash. */
  constructor(private readonly learn: (stored: Json) => void) {}

  private async index(resets: readonly SegmentRef[]): Promise<ReusableCalls> {
    const calls = new ReusableCalls();
    for (const ref of resets) {
      const tip = await readOwnSegment(ref);
      if (!tip) continue;
      for await (const found of walkRun(currentClient(), tip, { backTo: tip.runId })) {
        if (!('segment' in found)) continue;
        calls.add(found);
        if (!found.live) this.outputs.set(found.segment.runId, outputsOf(found.segment));
      }
    }
    return calls;
  }

  /** It costs nothing in a run that was never reset. If the histories cannot be read, Temporal tries again. */
  private async leftBehind(input: ActivityInput): Promise<ReusableCalls | undefined> {
    const resets = resetSegments(input);
    if (resets.length === 0) return undefined;
    return this.indexes.forceFetch(resets.map(({ runId }) => runId).join(), { context: resets });
  }

  private async lookUp<T>(
    input: CallInput,
    requestId = '',
  ): Promise<{ earlier?: T; supplied?: SuppliedResult; askAgain?: true; formerId?: string }> {
    const calls = await this.leftBehind(input);
    if (!calls) return {};
    const supplied = calls.supplied(input.key);
    if (supplied) return { supplied };
    const segment = calls.standing(input.key)?.segment;
    const text = segment && (await this.outputs.fetch(segment.runId, { context: segment }))?.get(input.key);
    const formerId = calls.formerId(input.key, requestId);
    if (text !== undefined) return { earlier: JSON.parse(text) as T, formerId };
    return { formerId, ...(calls.isAskedAgain(input.key) && { askAgain: true }) };
  }

  model(run: Activity<ModelInput, ModelOutput>): Activity<ModelInput, ModelOutput> {
    return async (input) => {
      const { supplied, ...found } = await this.lookUp<ModelOutput>(input);
      const earlier = supplied
        ? { key: input.key, reply: supplied.value, supplied: { by: supplied.by } }
        : found.earlier;
      if (!earlier || 'stale' in earlier) return run(input);
      this.learn(earlier.reply);
      return { ...earlier, reused: true };
    };
  }

  read(run: Activity<ToolInput, ToolOutput>): Activity<ToolInput, ToolOutput> {
    return async (input) => {
      const { supplied, ...found } = await this.lookUp<ToolOutput>(input);
      const earlier: ToolOutput | undefined = supplied
        ? { ok: true, value: supplied.value, supplied: { by: supplied.by } }
        : found.earlier;
      if (!earlier) return run(input);
      if (earlier.ok) this.learn(earlier.value);
      return { ...earlier, reused: true };
    };
  }

  request(run: Activity<RequestInput, RequestOutput>): Activity<RequestInput, RequestOutput> {
    return async (input) => {
      const output = await run(input);
      if (!output.ok || !output.value.needed) return output;
      const { earlier, ...found } = await this.lookUp<Decision | TimedOut>(input, input.request.id);
      const ending = earlier && 'error' in earlier ? { timedOut: true as const } : { earlier };
      return { ok: true, value: { ...output.value, ...found, ...ending } };
    };
  }

  /** The mailbox drops an event whose id it has had. */
  publish(run: Activity<PublishInput, void>): Activity<PublishInput, void> {
    return async (input) => {
      const id = (await this.leftBehind(input))?.eventId(input.event.id) ?? input.event.id;
      return run({ ...input, event: { ...input.event, id } });
    };
  }

  /** The mailbox gives a run the events that it had taken again, so only a timeout is looked up. */
  take(run: Activity<TakeInput, TakeOutput>): Activity<TakeInput, TakeOutput> {
    return async (input) => {
      const { earlier } = await this.lookUp<TimedOut>(input);
      return earlier ? { runId: currentRun().runId, timedOut: true } : run(input);
    };
  }
}
