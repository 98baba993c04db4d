// What to mark for Claude's cache. A write costs extra, so only what is likely to be sent again is marked.
import type { AdapterRequest } from '../adapter.js';

/** No model caches a prefix much shorter than this. */
const CACHEABLE_CHARACTERS = 2000;

export const CACHE_MARK = { cache_control: { type: 'ephemeral' } } as const;

export function worthCaching({ system, tools, messages }: AdapterRequest): { instructions: boolean; whole: boolean } {
  return {
    instructions: system !== '' && system.length + JSON.stringify(tools).length >= CACHEABLE_CHARACTERS,
    whole: tools.length > 0 || messages.some(({ role }) => role === 'assistant'),
  };
}
