// Saved state holds storage in several places: the run's own, what a retry goes back to, and what a map's items wrote.
import type { Frame, RunState, SavedWrites } from '../../format/state.js';

type Write = SavedWrites[number];

export function withEachValue(state: RunState, change: (write: Write) => Write): RunState {
  const frames = state.frames.map((frame): Frame => {
    if (frame.kind === 'map')
      return {
        ...frame,
        done: frame.done.map((end) => ('error' in end ? end : { ...end, writes: end.writes.map(change) })),
      };
    if (frame.kind === 'attempt' || !frame.entry) return frame;
    return { ...frame, entry: { ...frame.entry, storage: frame.entry.storage.map(change) } };
  });
  return { ...state, frames, storage: state.storage.map(change) };
}
