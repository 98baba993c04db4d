// Which branches won the races that a run has gone back over, where a write rests on that.
import type { Client } from '@temporalio/client';
import { branchesAround, forkOfBranch } from '../format/ids.js';
import { isClaimable, type StoredEntry } from '../format/ledger.js';
import { isWrite } from './calls.js';
import type { Segment } from './segment.js';
import { walkRun, type WalkOptions } from './walk.js';

interface Win {
  branch: string;
  at: number;
}

/** The winners' visits, oldest first. A race with no write in it, and no outstanding one after it, is left open. */
export async function winnersLeftBehind(
  client: Client,
  tip: Segment,
  entries: readonly StoredEntry[],
  options: Pick<WalkOptions, 'backTo'>,
): Promise<string[]> {
  const standing = entries.filter(isClaimable);
  if (standing.length === 0) return [];

  const wins: Win[] = [];
  const decidedForks = new Set<string>();
  const writtenAt = new Map<string, number>();
  const cleanUps = new Set<string>();
  const wentBackAt: number[] = [];
  for await (const found of walkRun(client, tip, options)) {
    if (!('segment' in found)) continue;
    const { segment, live, origin } = found;
    wentBackAt.push(...segment.resets.map(({ at }) => at));
    if (segment.attempt > 1) wentBackAt.push(segment.startedAt);
    for (const { input, at } of segment.calls.filter(isWrite)) {
      const key = input.key ?? '';
      if (input.cleanUp) cleanUps.add(key);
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
  const writesByFork = new Map<string, { branch: string; id: string }[]>();
  for (const { id, visit } of standing) {
    for (const branch of branchesAround(visit)) {
      const writes = writesByFork.get(forkOfBranch(branch)) ?? [];
      writesByFork.set(forkOfBranch(branch), writes);
      writes.push({ branch, id });
    }
  }

  /** The race was run again and left open, since another branch has written in it. */
  function isOutdated(win: Win): boolean {
    const nextAttemptAt = Math.min(...wentBackAt.filter((at) => at > win.at));
    return (writesByFork.get(forkOfBranch(win.branch)) ?? []).some(
      ({ branch, id }) => branch !== win.branch && !cleanUps.has(id) && (writtenAt.get(id) ?? 0) > nextAttemptAt,
    );
  }

  const winners = new Map<string, string>();
  for (const win of wins.sort((one, other) => one.at - other.at)) {
    const fork = forkOfBranch(win.branch);
    const isRestedOn = win.at <= lastWriteAt || writesByFork.has(fork);
    if (isRestedOn && !decidedForks.has(fork) && !isOutdated(win)) winners.set(fork, win.branch);
  }
  return [...winners.values()];
}
