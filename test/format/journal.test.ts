import { expect, it } from 'vitest';
import { publicJournal, type JournalEntry } from '../../src/format/journal.js';

it('shows a client only the entries and fields that release 1 had', () => {
  const stored: JournalEntry[] = [
    { seq: 1, type: 'node', visit: 'race#1', again: 5 },
    { seq: 2, type: 'won', visit: 'race#1' },
    { seq: 3, type: 'child', visit: 'ask#1', workflowId: 'child', forUser: true },
  ];
  const before = structuredClone(stored);
  expect(publicJournal(stored)).toStrictEqual([
    { seq: 1, type: 'node', visit: 'race#1' },
    { seq: 3, type: 'child', visit: 'ask#1', workflowId: 'child' },
  ]);
  expect(stored).toEqual(before);
});
