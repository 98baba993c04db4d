// What a model call may use, from its request and from the calls that the segment has seen. It errs on the high side.
import { jsonBytes } from '../core/json.js';
import type { Budget, Usage } from '../core/usage.js';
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
  cost?: number;
  costPerToken?: number;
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
    const tokens = Estimates.promptTokens(call) + overhead + (call.params.maxOutputTokens ?? guess);
    // Only workers have prices, so a model's first call may cost anything.
    const cost =
      peaks?.cost === undefined ? Infinity : Math.max(MARGIN * peaks.cost, tokens * (peaks.costPerToken ?? 0));
    return { tokens, cost };
  }

  learn(call: ModelCall, { inputTokens, outputTokens, cost }: Usage): void {
    const peaks = this.peaks.get(call.model) ?? { overhead: 0, output: 0 };
    peaks.overhead = Math.max(peaks.overhead, inputTokens - Estimates.promptTokens(call));
    peaks.output = Math.max(peaks.output, outputTokens);
    if (cost !== undefined) {
      peaks.cost = Math.max(peaks.cost ?? 0, cost);
      peaks.costPerToken = Math.max(peaks.costPerToken ?? 0, cost / Math.max(1, inputTokens + outputTokens));
    }
    this.peaks.set(call.model, peaks);
    this.recent.add(call.model);
  }

  /** The next calls may be of another kind. */
  endFanOut(): void {
    this.recent.clear();
  }
}
