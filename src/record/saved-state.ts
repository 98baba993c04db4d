// The state that a run carries across continue-as-new. If it is too large for a segment's arguments, it lies in the
// history of the segment before.
import type { SaveStateInput } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';
import { withRepeats, type Packed } from '../format/repeats.js';
import type { RunState } from '../format/state.js';
import type { Continuation } from '../format/workflow.js';
import { briefingOf } from './briefing.js';
import { readSegment, type HistoryStore, type Segment } from './segment.js';

export function savedChunks(segment: Segment | undefined): string[] {
  const chunks: string[] = [];
  for (const { type, input } of segment?.calls ?? []) {
    if (type !== ACTIVITY.saveState) continue;
    const { index, text } = input as SaveStateInput;
    chunks[index] = text;
  }
  return chunks;
}

/** Undefined if the store no longer has it. */
export async function savedState(
  store: HistoryStore,
  workflowId: string,
  saved: Continuation['state'],
): Promise<RunState | undefined> {
  if (!('chunks' in saved)) return saved;
  const chunks = savedChunks(await readSegment(store, { workflowId, runId: saved.runId })).slice(0, saved.chunks);
  return chunks.length === saved.chunks ? withRepeats(JSON.parse(chunks.join('')) as Packed<RunState>) : undefined;
}

/** The state with which a run was continued. */
export function restoredState(segment: Segment): RunState | undefined {
  const { options, calls } = segment;
  const briefing = briefingOf(segment);
  const saved = (briefing?.migration?.recording ?? briefing?.opening)?.state ?? options.continued?.state;
  if (!saved || !('chunks' in saved)) return saved;
  const chunks = calls.filter(({ type }) => type === ACTIVITY.loadState).map(({ end }) => end?.output);
  const whole = chunks.length === saved.chunks && chunks.every((chunk) => typeof chunk === 'string');
  return whole ? withRepeats(JSON.parse(chunks.join('')) as Packed<RunState>) : undefined;
}
