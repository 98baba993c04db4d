// Runs the branches of `parallel` and `parallelMap`.
import { AgentError, failureOf, isRecoverable, type Failure } from '../core/failure.js';
import { preview } from '../core/text.js';
import { copyValue, decodeValue, encodeValue } from '../core/values.js';
import { branchIndex } from '../format/ids.js';
import { MAX_STARTS_AT_ONCE } from '../format/limits.js';
import type { SavedBranch } from '../format/state.js';
import type { GraphNode } from '../graph/node.js';
import type { ForkDefinition } from '../graph/parallel.js';
import { NodeContext } from './context.js';
import { Lanes } from './lanes.js';
import { adoptBranch, merge, noSuccess, type BranchEnd } from './merge.js';
import { forkPlace, type Enter, type Place } from './place.js';
import { Suspension, type StateReader } from './saved-state.js';
import { storeName } from './storage.js';
import { runTogether } from './together.js';
import type { Visit } from './visit.js';
import { WindDown } from './wind-down.js';

type Ended = BranchEnd | { error: Failure };

const LOST_BEFORE: Failure = { code: 'Cancelled', message: 'It had lost this race before the run went back.' };

function itemsOf(fork: ForkDefinition, input: unknown): unknown[] {
  if (fork.kind === 'parallel') return fork.branches.map(() => input);
  if (Array.isArray(input)) return input as unknown[];
  throw new AgentError(
    'NodeFailed',
    `parallelMap needs an array, and got ${preview(input)}. Map the value to one on the edge.`,
  );
}

function saveBranch(ended: Ended, suspension: Suspension): SavedBranch {
  if ('error' in ended) return ended;
  return {
    ...ended,
    output: encodeValue(ended.output, "A branch's output"),
    session: ended.session && suspension.saveSession(ended.session),
  };
}

function restoreBranch(branch: SavedBranch, saved: StateReader, place: Place): Ended {
  if ('error' in branch) return branch;
  return {
    ...branch,
    output: decodeValue(branch.output),
    session: branch.session && saved.session(branch.session, place.session),
  };
}

/** Keeps only what the merge can use, so that a long map's memory stays level. */
async function runBranch(
  fork: ForkDefinition,
  index: number,
  item: unknown,
  visit: Visit,
  base: Place,
  enter: Enter,
): Promise<BranchEnd> {
  const branch = (fork.kind === 'map' ? fork.branches[0] : fork.branches[index]) as GraphNode;
  const place = forkPlace(base);
  const output = await enter(branch, copyValue(item, 'The input'), visit.branch(branch.name, index), place);
  const end = { output, writes: place.store.writes(), iterations: place.iterations.count };
  if (!('keep' in fork.merge)) return { ...end, session: place.session.mark() };
  const kept = fork.merge.keep.map((key) => storeName(base, key));
  return { ...end, writes: end.writes.filter(([name]) => kept.includes(name)) };
}

export async function runFork(
  name: string,
  fork: ForkDefinition,
  input: unknown,
  visit: Visit,
  place: Place,
  enter: Enter,
  saved?: StateReader,
): Promise<unknown> {
  const { run } = place;
  const frame = saved?.takeFrame('map', name);
  const ended: Ended[] = saved && frame ? frame.done.map((branch) => restoreBranch(branch, saved, place)) : [];
  const items = frame ? [...ended, ...frame.items.map(decodeValue)] : itemsOf(fork, input);
  const racing = fork.merge.kind === 'firstSuccess';
  let next = ended.length;
  let winner: BranchEnd | undefined;
  let mayStop = fork.kind === 'map';

  /** Lanes that were started for the slots of held branches. */
  const extraLanes: Promise<void>[] = [];

  const wind = new WindDown(run.effects.patience);

  // Not a map's race: its branches are known by their place alone, and the list may have changed.
  const isRemembered = racing && fork.kind === 'parallel';
  const { races, book } = run.ledger;
  const branchVisit = (index: number): string => visit.branch(fork.branches[index]?.name ?? '', index).id;
  function canWin(branch: string): boolean {
    const index = branchIndex(branch);
    return index < items.length && branchVisit(index) === branch && !('error' in (ended[index] ?? {}));
  }

  async function lane(number: number, lanes: Lanes, stop: () => void, isExtra = false): Promise<void> {
    const turn = number >= MAX_STARTS_AT_ONCE && run.effects.beforeCall();
    if (turn) await turn;
    // A map stops between items: it starts no more, and those in flight end first. Not while one is held, though,
    // since that waits for the later items.
    const shouldStop = (): boolean => mayStop && lanes.absent === 0 && run.shouldSuspend(place) && !wind.isPutOff;
    while (next < items.length && !lanes.isSlotWanted) {
      if (shouldStop()) {
        const outwaiting = wind.outwait();
        if (!outwaiting || (await outwaiting)) break;
        continue;
      }
      const index = next++;
      wind.started(index);
      try {
        const end = await runBranch(fork, index, items[index], visit, { ...place, lane: lanes }, enter);
        const reading = isRemembered && run.ledger.catchUp();
        if (reading) await reading;
        const bound = races.boundWinner(visit.id);
        const hasLostBefore = bound !== undefined && bound !== branchVisit(index);
        ended[index] = hasLostBefore ? { error: LOST_BEFORE } : end;
        if (!racing || hasLostBefore) continue;
        if (!winner && isRemembered) run.effects.journal({ type: 'won', visit: branchVisit(index) });
        winner ??= end;
        return stop();
      } catch (error) {
        run.throwIfCancelled();
        if (!racing || !isRecoverable(error)) throw error;
        const reading = isRemembered && run.ledger.catchUp();
        if (reading) await reading;
        // No other branch may stand in for one whose win a write rests on.
        if (races.boundWinner(visit.id) === branchVisit(index)) throw error;
        ended[index] = { error: failureOf(error) };
      } finally {
        wind.ended(index);
      }
    }
    lanes.laneEnded();
    while (!isExtra && extraLanes.length > 0) await Promise.all(extraLanes.splice(0));
  }
  const runLanes = (): Promise<unknown> =>
    runTogether(run, (stop, fail) => {
      const { goingBack } = run.effects.ledger;
      const inScope = goingBack?.inThisScope();
      const lanes: Lanes = new Lanes(goingBack, place.lane, () => {
        if (inScope) extraLanes.push(inScope(() => lane(0, lanes, stop, true)).catch(fail));
      });
      const count = Math.min(fork.concurrency, items.length - next);
      return Array.from({ length: count }, (_, number) => lane(number, lanes, stop));
    });
  if (isRemembered) races.open.set(visit.id, { canWin, takesTurns: fork.concurrency === 1 });
  try {
    await runLanes();
    if (!winner && next < items.length && !run.effects.isIdle()) {
      // A call that nothing awaits is still in flight, and holds the run here.
      mayStop = false;
      await runLanes();
    }
  } finally {
    races.open.delete(visit.id);
  }

  if (winner) {
    book.forgetWinnersIn(visit.id);
    return adoptBranch(winner, place);
  }
  if (next < items.length) {
    const suspension = new Suspension();
    const done = ended.map((branch) => saveBranch(branch, suspension));
    throw suspension.addFrame({
      kind: 'map',
      name,
      done,
      items: items.slice(next).map((item) => encodeValue(item, 'An item')),
    });
  }
  if (fork.merge.kind === 'firstSuccess')
    throw noSuccess(ended.flatMap((branch) => ('error' in branch ? [branch.error] : [])));
  return merge(fork.merge, ended as BranchEnd[], place, (at) => new NodeContext(visit, at, enter));
}
