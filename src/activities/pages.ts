// Serves a long JSON text to a workflow, a page for each activity.
import { LRUCache } from 'lru-cache';
import { hashText } from '../core/hash.js';
import type { Page, PagedInput } from '../format/calls.js';
import { MAX_STATE_BYTES, PAGE_CHARACTERS } from '../format/limits.js';
import { currentRun } from './current-activity.js';

const KEPT_FOR_MS = 30_000;

export function pagedActivity<Input extends PagedInput>(
  read: (input: Input) => Promise<string>,
): (input: Input) => Promise<Page> {
  // One reading serves the activities of all its pages.
  const recent = new LRUCache<string, string>({
    maxSize: 2 * MAX_STATE_BYTES,
    sizeCalculation: (text) => text.length,
    ttl: KEPT_FOR_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  return async (input) => {
    const id = `${currentRun().runId} ${input.reading}`;
    const whole = (input.page > 0 && recent.get(id)) || (await read(input));
    const pages = Math.ceil(whole.length / PAGE_CHARACTERS);
    if (pages > 1) recent.set(id, whole);
    const text = whole.slice(input.page * PAGE_CHARACTERS, (input.page + 1) * PAGE_CHARACTERS);
    return { text, pages, digest: hashText(whole) };
  };
}
