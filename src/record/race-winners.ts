// Which branches won the races that a run has gone back over, where a write rests on that.
import type { Client } from '@temporalio/client';
import { branchesAround, forkOfBranch } from '../format/ids.js';
import { isClaimable, type StoredEntry } from '../format/ledger.js';
import { isWrite } from './calls.js';
import type { Segment } from './segment.js';
import { walkRun, type WalkOptions } from './walk.js';

/** The winners' visits, oldest first. A race with no write in it, and no outstanding one after it, is left open. */
export async function winnersLeftBehind(
  client: Client,
  tip: Segment,
  entries: readonly StoredEntry[],
  options: Pick<WalkOptions, 'backTo'>,
): Promise<string[]> {
  const standing = entries.filter(isClaimable);
  if (standing.length === 0) return [];

  const wins: { branch: string; at: number }[] = [];
  const decidedForks = new Set<string>();
  const writtenAt = new Map<string, number>();
  for await (const found of walkRun(client, tip, options)) {
    if (!('segment' in found)) continue;
    const { segment, live, origin } = found;
    for (const { input, at } of segment.calls.filter(isWrite)) {
      const key = input.key ?? '';
      writtenAt.set(key, Math.max(at, writtenAt.get(key) ?? 0));
    }
    for (const { entry, at } of segment.journal) {
      if (entry.type !== 'won') continue;
      const branch = origin ? `${origin.visit}/${entry.visit}` : entry.visit;
      if (live) decidedForks.add(forkOfBranch(branch));
      else wins.push({ branch, at });
    }
  }

  // A write whose history is gone may have followed any race.
  const outstanding = standing.filter((entry) => entry.outstanding);
  const lastWriteAt = outstanding.reduce((last, { id }) => Math.max(last, writtenAt.get(id) ?? Infinity), 0);
  const forksWithWrites = new Set(standing.flatMap(({ visit }) => branchesAround(visit).map(forkOfBranch)));
  const winners = new Map<string, string>();
  for (const { branch, at } of wins.sort((one, other) => one.at - other.at)) {
    const fork = forkOfBranch(branch);
    if (!decidedForks.has(fork) && (at <= lastWriteAt || forksWithWrites.has(fork))) winners.set(fork, branch);
  }
  return [...winners.values()];
}
