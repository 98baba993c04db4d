// What a model call may use, from its request and from the calls that the segment has seen. It errs on the high side.
import { jsonBytes } from '../core/json.js';
import type { Budget, Usage, UsageTotal } from '../core/usage.js';
import type { ModelCall } from './effects.js';

/** English has about four, and Chinese three. */
const BYTES_PER_TOKEN = 3;
/** Guesses at a reply with no `maxOutputTokens`: before any call has ended, and before any of this fan-out has. */
const FIRST_REPLY_TOKENS = 4_000;
const NEW_REPLY_TOKENS = 1_000;
const MARGIN = 2;

/** The most that one call has used. `overhead` is input beyond what its size suggested, such as a picture's. */
interface Peaks {
  overhead: number;
  output: number;
  /** A call's cost over its input tokens is an upper bound on their price, and likewise for its output. */
  cost?: { call: number; inputPrice: number; outputPrice: number };
}

/** For a call whose request is not known, as in a sub-agent. Before the run's first call there is no guess at a cost. */
export function anyCall({ modelCalls, inputTokens, outputTokens, cost }: UsageTotal): Budget {
  if (inputTokens + outputTokens === 0) return { tokens: FIRST_REPLY_TOKENS };
  const calls = Math.max(1, modelCalls);
  return { tokens: (MARGIN * (inputTokens + outputTokens)) / calls, cost: cost && (MARGIN * cost) / calls };
}

export class Estimates {
  private readonly peaks = new Map<string, Peaks>();
  /** The models that have answered since no call was last in flight. */
  private readonly recent = new Set<string>();

  private static promptTokens({ transcript, tools }: ModelCall): number {
    return Math.ceil(jsonBytes([transcript.messages, tools]) / BYTES_PER_TOKEN);
  }

  of(call: ModelCall): Budget {
    const peaks = this.peaks.get(call.model);
    const least = this.recent.has(call.model) ? 0 : NEW_REPLY_TOKENS;
    const guess = peaks ? Math.max(least, MARGIN * peaks.output) : FIRST_REPLY_TOKENS;
    const overhead = peaks?.overhead ?? NEW_REPLY_TOKENS;
    const input = Estimates.promptTokens(call) + overhead;
    const output = call.params.maxOutputTokens ?? guess;
    // Only workers have prices, so a model's first call may cost anything.
    if (!peaks?.cost) return { tokens: input + output, cost: Infinity };
    const { inputPrice, outputPrice } = peaks.cost;
    return {
      tokens: input + output,
      cost: Math.max(MARGIN * peaks.cost.call, input * inputPrice + output * outputPrice),
    };
  }

  learn(call: ModelCall, { inputTokens, outputTokens, cost }: Usage): void {
    const peaks = this.peaks.get(call.model) ?? { overhead: 0, output: 0 };
    peaks.overhead = Math.max(peaks.overhead, inputTokens - Estimates.promptTokens(call));
    peaks.output = Math.max(peaks.output, outputTokens);
    if (cost !== undefined) {
      peaks.cost = {
        call: Math.max(peaks.cost?.call ?? 0, cost),
        inputPrice: Math.min(peaks.cost?.inputPrice ?? Infinity, cost / Math.max(1, inputTokens)),
        outputPrice: Math.min(peaks.cost?.outputPrice ?? Infinity, cost / Math.max(1, outputTokens)),
      };
    }
    this.peaks.set(call.model, peaks);
    this.recent.add(call.model);
  }

  /** The next calls may be of another kind. */
  endFanOut(): void {
    this.recent.clear();
  }
}
