// A run's last memo is copied into the server's visibility store, which is small, and no place for what people wrote.
import { jsonBytes } from '../core/json.js';
import { shorten } from '../core/text.js';
import type { JournalEvent } from './journal.js';
import { MAX_LISTED_MEMO_BYTES, MAX_LISTED_PATH_CHARACTERS } from './limits.js';
import type { RunMemo } from './workflow.js';

/** These hold only names and ids. */
const WITHOUT_CONTENT: readonly JournalEvent['type'][] = [
  'node',
  'skipped',
  'won',
  'child',
  'asked',
  'listening',
  'message',
];

export function isFitForListing(memo: RunMemo): boolean {
  const { journal = [] } = memo;
  return journal.every(({ type }) => WITHOUT_CONTENT.includes(type)) && jsonBytes(memo) <= MAX_LISTED_MEMO_BYTES;
}

export function forListing({ journal: _journal, waiting, usage, ...rest }: RunMemo): RunMemo {
  const listed = {
    ...rest,
    waiting: waiting?.map((wait) => ({ ...wait, node: shorten(wait.node, MAX_LISTED_PATH_CHARACTERS) })),
    usage,
  };
  return usage && !isFitForListing(listed) ? { ...listed, usage: { ...usage, byNode: {} } } : listed;
}
