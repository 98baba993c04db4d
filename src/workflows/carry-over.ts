// When a run continues as new, and how its state gets there.
import { scheduleActivity, workflowInfo } from '@temporalio/workflow';
import { AgentError } from '../core/failure.js';
import { hashText } from '../core/hash.js';
import { countWithin, jsonBytes } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import type { LoadStateInput, SaveStateInput } from '../format/calls.js';
import { FLAG } from '../format/flags.js';
import {
  CONTINUE_AFTER_BYTES,
  CONTINUE_AFTER_EVENTS,
  FULL_HISTORY_BYTES,
  MAX_INLINE_STATE_BYTES,
  MAX_PAYLOAD_BYTES,
  MAX_STATE_BYTES,
  PAGE_CHARACTERS,
} from '../format/limits.js';
import { ACTIVITY, FORMAT } from '../format/names.js';
import { withoutRepeats, withRepeats, type Packed } from '../format/repeats.js';
import type { RunState } from '../format/state.js';
import type { Continuation } from '../format/workflow.js';
import { decide } from './decide.js';
import { BOOKKEEPING, type Dispatcher } from './dispatcher.js';
import { explainOrRethrow } from './failures.js';
import { historyTooLarge, updatesAreScarce } from './history-room.js';

/** Where a server with the default settings begins to suggest continue-as-new. */
const USUAL_SUGGESTION = { events: 4_096, bytes: 4 * 1024 * 1024 };
/** On a server with lower limits, its suggestion counts from this share of the growth. */
const SUGGESTED_SHARE = 0.05;

/**
 * A reset re-applies hundreds of large answers, and the run continues as new before it reaches their requests.
 * They would not fit one payload, so the last are dropped: a worker finds them again in the old history.
 */
export function withinPayloadLimit(continuation: Continuation): Continuation {
  const { requests } = continuation;
  const room = MAX_PAYLOAD_BYTES - jsonBytes({ ...continuation, requests: { ...requests, early: [] } });
  const early = requests.early.slice(
    0,
    countWithin(requests.early, room, (answer) => jsonBytes(answer) + 1),
  );
  return { ...continuation, requests: { ...requests, early } };
}

/** How many chunks are needed, or in a replay how many were. */
function recordedChunks(round: number, needed: number): number {
  for (let chunks = 1; chunks <= Math.max(needed, MAX_STATE_BYTES / PAGE_CHARACTERS + 1); chunks++)
    if (decide(FLAG.savesChunks(round, chunks), chunks === needed)) return chunks;
  return 0;
}

function refuseLargeState(bytes: number): void {
  if (bytes > MAX_STATE_BYTES) {
    throw new AgentError(
      'HistoryTooLarge',
      `The run's prompt and storage are ${formatBytes(bytes)}, and ${formatBytes(MAX_STATE_BYTES)} can be carried over. Compress the history, or keep large values outside the run.`,
    );
  }
  if (workflowInfo().historySize + bytes >= FULL_HISTORY_BYTES) throw historyTooLarge();
}

export class CarryOver {
  private restoredAt = { events: 0, bytes: 0 };
  private serverIsStrict = false;

  constructor(private readonly dispatcher: Dispatcher) {}

  /** By growth, not size: loaded state alone may be past the size at which the server suggests it. */
  isDue(): boolean {
    const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
    if (continueAsNewSuggested) {
      if (updatesAreScarce()) return true;
      this.serverIsStrict ||= historyLength < USUAL_SUGGESTION.events && historySize < USUAL_SUGGESTION.bytes;
    }
    const share = this.serverIsStrict ? SUGGESTED_SHARE : 1;
    const { events, bytes } = this.restoredAt;
    return (
      historyLength - events >= CONTINUE_AFTER_EVENTS * share ||
      historySize - bytes >= Math.max(CONTINUE_AFTER_BYTES * share, bytes / 2)
    );
  }

  async save(state: RunState): Promise<Continuation['state']> {
    // Release 1 carried no ledger, saved every repeat, and recorded nothing of how it saved.
    const isRecorded = state.ledger !== undefined;
    let text = JSON.stringify(state);
    // As a chunk holds it: JSON in a JSON string.
    const isSmall = jsonBytes(text) <= MAX_INLINE_STATE_BYTES;
    if (!isSmall && isRecorded) text = JSON.stringify(withoutRepeats(state));
    const needed = isSmall ? 0 : Math.ceil(text.length / PAGE_CHARACTERS);
    const chunk = (index: number): string => text.slice(index * PAGE_CHARACTERS, (index + 1) * PAGE_CHARACTERS);

    for (let round = 1; ; round++) {
      const chunks = isRecorded ? recordedChunks(round, needed) : needed;
      if (chunks === 0) return state;
      refuseLargeState(jsonBytes(text));
      const digests = await this.eachChunk(chunks, ACTIVITY.saveState, (index): SaveStateInput => {
        return { format: FORMAT, index, text: chunk(index) };
      });
      // A deploy between two chunks may have changed the state, and its halves would not fit.
      const hasChanged = (): boolean =>
        chunks !== needed || digests.some((digest, index) => digest !== hashText(chunk(index)));
      if (!isRecorded || !decide(FLAG.savesAgain(round), hasChanged())) return { runId: workflowInfo().runId, chunks };
    }
  }

  async load(saved: Continuation['state']): Promise<RunState> {
    const state = 'chunks' in saved ? await this.loadChunks(saved.runId, saved.chunks) : saved;
    const { historyLength, historySize } = workflowInfo();
    this.restoredAt = { events: historyLength, bytes: historySize };
    return state;
  }

  private async loadChunks(runId: string, chunks: number): Promise<RunState> {
    const texts = await this.eachChunk(chunks, ACTIVITY.loadState, (index): LoadStateInput => ({
      format: FORMAT,
      runId,
      index,
    }));
    return withRepeats(JSON.parse(texts.join('')) as Packed<RunState>);
  }

  private async eachChunk(count: number, type: string, inputOf: (index: number) => object): Promise<string[]> {
    const chunks = Array.from({ length: count }, (_, index) => {
      const input = inputOf(index);
      const options = {
        ...BOOKKEEPING,
        activityId: `${type}:${index}`,
        summary: `state, part ${index + 1} of ${count}`,
      };
      return this.dispatcher.start(jsonBytes(input), () => scheduleActivity<string>(type, [input], options));
    });
    try {
      return await Promise.all(chunks);
    } catch (error) {
      const { reason } = explainOrRethrow(error);
      throw new AgentError(
        'InvalidHistory',
        `The run's state could not be carried over: ${reason} Check the workers' logs, and resume the run.`,
      );
    }
  }
}
