import type { Usage } from '../../core/usage.js';

/** A usage from counts that a provider may have left out. Details that are zero are not stored. */
export function usageOf(counts: { [Field in keyof Usage]?: number | null }): Usage {
  const known = Object.entries(counts).filter(([, count]) => typeof count === 'number' && count > 0);
  return { inputTokens: 0, outputTokens: 0, ...Object.fromEntries(known) };
}
