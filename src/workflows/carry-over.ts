// When a run continues as new, and how its state gets there.
import { scheduleActivity, workflowInfo } from '@temporalio/workflow';
import type { LoadStateInput, SaveStateInput } from '../contracts/calls.js';
import { AgentError } from '../contracts/failure.js';
import { utf8 } from '../contracts/json.js';
import {
  CONTINUE_AFTER_BYTES,
  CONTINUE_AFTER_EVENTS,
  MAX_INLINE_STATE_BYTES,
  MAX_STATE_BYTES,
  PAGE_CHARACTERS,
} from '../contracts/limits.js';
import { ACTIVITY, FORMAT } from '../contracts/names.js';
import type { RunState } from '../contracts/state.js';
import { formatBytes } from '../contracts/text.js';
import type { Continuation } from '../contracts/workflow.js';
import { BOOKKEEPING, type Dispatcher } from './dispatcher.js';

/** On a server with lower limits than the default, its suggestion counts from this share of the growth. */
const SUGGESTED_SHARE = 0.05;

export class CarryOver {
  private restoredAt = { events: 0, bytes: 0 };

  constructor(private readonly dispatcher: Dispatcher) {}

  /** By growth, not size: loaded state alone may be past the size at which the server suggests it. */
  isDue(): boolean {
    const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
    const share = continueAsNewSuggested ? SUGGESTED_SHARE : 1;
    const { events, bytes } = this.restoredAt;
    return (
      historyLength - events >= CONTINUE_AFTER_EVENTS * share ||
      historySize - bytes >= Math.max(CONTINUE_AFTER_BYTES * share, bytes / 2)
    );
  }

  async save(state: RunState): Promise<Continuation['state']> {
    const text = JSON.stringify(state);
    const bytes = utf8(text).length;
    if (bytes <= MAX_INLINE_STATE_BYTES) return state;
    if (bytes > MAX_STATE_BYTES) {
      throw new AgentError(
        'HistoryTooLarge',
        `The run's prompt and storage are ${formatBytes(bytes)}, and ${formatBytes(MAX_STATE_BYTES)} can be carried over. Compress the history, or keep large values outside the run.`,
      );
    }
    const chunks = Math.ceil(text.length / PAGE_CHARACTERS);
    await this.eachChunk(chunks, ACTIVITY.saveState, (index): SaveStateInput => {
      return { format: FORMAT, index, text: text.slice(index * PAGE_CHARACTERS, (index + 1) * PAGE_CHARACTERS) };
    });
    return { runId: workflowInfo().runId, chunks };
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
    return JSON.parse(texts.join('')) as RunState;
  }

  private eachChunk(count: number, type: string, inputOf: (index: number) => object): Promise<string[]> {
    return Promise.all(
      Array.from({ length: count }, (_, index) => {
        const input = inputOf(index);
        const options = {
          ...BOOKKEEPING,
          activityId: `${type}:${index}`,
          summary: `state, part ${index + 1} of ${count}`,
        };
        return this.dispatcher.start(utf8(JSON.stringify(input)).length, () =>
          scheduleActivity<string>(type, [input], options),
        );
      }),
    );
  }
}
