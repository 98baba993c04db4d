// The entries that a run keeps. Its histories hold them all, and it keeps those that it may still need.
import { countWithin, jsonBytes } from '../../core/json.js';
import { branchesAround, branchIndex, forkOfBranch, isWithin } from '../../format/ids.js';
import {
  ANY_TOOL,
  holdsOthers,
  type Inheritance,
  type LedgerReading,
  type SavedLedger,
  type StoredEntry,
} from '../../format/ledger.js';
import { MAX_KEPT_CALL_BYTES, MAX_KEPT_CALLS, MAX_KEPT_RESULT_BYTES, MAX_REPORT_BYTES } from '../../format/limits.js';
import { PendingEdits } from './edits.js';

/** The least that is added between two compactions. */
const COMPACT_AFTER_BYTES = 400_000;

/** As the sub-agent at this visit names them, and as many of the newest as its arguments can hold. */
function branchesBelow(visit: string, byFork: ReadonlyMap<string, string>): string[] {
  const below = [...byFork.values()].filter((branch) => branch.startsWith(`${visit}/`));
  const newestFirst = below.map((branch) => branch.slice(visit.length + 1)).reverse();
  return newestFirst.slice(0, countWithin(newestFirst, MAX_REPORT_BYTES)).reverse();
}

export class Book {
  /** The run's own calls and claims, and those of its sub-agents, oldest first. */
  private readonly reached = new Map<string, StoredEntry>();
  readonly outstanding: Map<string, StoredEntry> = new Map();
  /** The branches that won races which the run has gone back over, by their fork's visit. */
  readonly winners: Map<string, string> = new Map();
  /** The visits of the sagas that are running. */
  readonly openSagas: string[] = [];
  /** Those of them that have failed, and are being undone. */
  readonly failedSagas: Set<string> = new Set();
  edits: PendingEdits;
  private saved: Omit<SavedLedger, 'entries' | 'spent' | 'winners' | 'edits'>;
  private spent = new Map<string, string>();
  private keptBytes = 0;
  private addedBytes = 0;

  constructor(private readonly inherited: Inheritance = { known: [], contested: [], doubted: [], inSaga: false }) {
    this.saved = { forgotten: [], whole: true, known: inherited.known, undoneBehind: [] };
    this.addWinners(inherited.winners);
    this.edits = new PendingEdits(inherited.edits);
  }

  get known(): readonly string[] {
    return this.saved.known;
  }

  /** The latest segment whose past the book has taken in. */
  get latestKnown(): string {
    return this.saved.known.at(-1) ?? '';
  }

  get isComplete(): boolean {
    return this.saved.forgotten.length === 0;
  }

  get(id: string): StoredEntry | undefined {
    return this.outstanding.get(id) ?? this.reached.get(id);
  }

  all(): StoredEntry[] {
    const reached = [...this.reached.values()].filter(({ id }) => !this.outstanding.has(id));
    return [...reached, ...this.outstanding.values()];
  }

  reachedEntry(id: string): StoredEntry {
    return this.reached.get(id) as StoredEntry;
  }

  pendingWithin(visit: string): StoredEntry[] {
    return [...this.reached.values()].filter((entry) => entry.status === 'pending' && isWithin(entry.visit, visit));
  }

  /** Makes it the newest entry. */
  add(entry: StoredEntry): void {
    if (this.saved.turn) entry.turn = this.saved.turn;
    this.outstanding.delete(entry.id);
    this.reached.delete(entry.id);
    this.reached.set(entry.id, entry);
  }

  remove(entry: StoredEntry): void {
    if (this.reached.get(entry.id) === entry) this.reached.delete(entry.id);
  }

  /** Gives the number, from 1, that the entries from here on have. */
  beginTurn(): number {
    this.saved.turn = (this.saved.turn ?? 0) + 1;
    return this.saved.turn;
  }

  /** The writes from this turn on that may stand, and the tools of those that are no longer kept. */
  writesSince(first: number): { entries: StoredEntry[]; forgotten: string[] } {
    const mayStand = ({ status, doubt }: StoredEntry): boolean =>
      !!doubt || (status !== 'failed' && status !== 'undone');
    return {
      entries: this.all().filter((entry) => (entry.turn ?? 0) >= first && mayStand(entry)),
      forgotten: (this.saved.forgottenIn ?? []).filter(([, turn]) => turn >= first).map(([tool]) => tool),
    };
  }

  private noteForgotten(tool: string, turn: number | undefined): void {
    if (!turn) return;
    const latest = new Map(this.saved.forgottenIn);
    this.saved.forgottenIn = [...latest.set(tool, Math.max(turn, latest.get(tool) ?? 0))];
  }

  /** For an entry whose call has ended. */
  noteSize(entry: StoredEntry): void {
    this.addedBytes += jsonBytes(entry);
    if (this.addedBytes > Math.max(COMPACT_AFTER_BYTES, this.keptBytes)) this.compact();
  }

  /** A call at another place has taken this entry's key, or its effect was undone. */
  spend({ id, tool }: StoredEntry): void {
    this.spent.set(id, tool);
  }

  /** Whether the world may know this key from another call. */
  isTaken(key: string): boolean {
    const status = this.get(key)?.status;
    return this.spent.has(key) || (status !== undefined && status !== 'failed' && status !== 'pending');
  }

  hasForgotten(tool: string): boolean {
    return this.saved.forgotten.includes(tool) || this.saved.forgotten.includes(ANY_TOOL);
  }

  get hasParentGoneBack(): boolean {
    return this.inherited.contested.length > 0;
  }

  isContested(tool: string): boolean {
    return this.inherited.contested.includes(tool) || this.inherited.contested.includes(ANY_TOOL);
  }

  isDoubtedAbove(tool: string): boolean {
    return this.inherited.doubted.includes(tool);
  }

  isInSaga(visit: string): boolean {
    return this.inherited.inSaga || this.openSagas.some((saga) => isWithin(visit, saga));
  }

  /** Whether a saga around this visit goes on as if an effect stood that has been undone. */
  restsOnUndone(visit: string): boolean {
    const around = this.openSagas.filter((saga) => isWithin(visit, saga));
    return this.saved.undoneBehind.some((undone) => around.some((saga) => isWithin(undone, saga)));
  }

  /** A sub-agent in a branch that `hasLost` a race before must ask about every write. */
  inheritanceAt(visit: string, hasLost: boolean): Inheritance {
    const ownTools = [...this.outstanding.values()].map(({ tool }) => tool);
    const contested = new Set([...this.inherited.contested, ...ownTools, ...this.spent.values()]);
    if (hasLost) contested.add(ANY_TOOL);
    const inDoubt = [...this.reached.values()].filter(({ doubt }) => doubt);
    const doubted = new Set([...this.inherited.doubted, ...inDoubt.map(({ tool }) => tool)]);
    const winners = branchesBelow(visit, this.winners);
    const writers = branchesBelow(visit, this.lastWritersIn(visit));
    const edits = this.edits.below(visit);
    return {
      known: [...this.known],
      contested: [...contested],
      doubted: [...doubted],
      inSaga: this.isInSaga(visit),
      ...(winners.length > 0 && { winners }),
      ...(writers.length > 0 && { writers }),
      ...(edits && { edits }),
    };
  }

  /**
   * For the forks at or in a visit, by their own visits: the last branch that has an outstanding write. A fork is left
   * out if a branch before that one has a write that is done, since that may be the payment.
   */
  lastWritersIn(outer: string): Map<string, string> {
    const branchesOf = (entries: StoredEntry[]): string[] =>
      entries.filter(({ visit }) => isWithin(visit, outer)).flatMap(({ visit }) => branchesAround(visit));
    const inherited = this.inherited.writers?.filter((branch) => isWithin(branch, outer)) ?? [];
    const last = new Map<string, string>();
    for (const branch of [...inherited, ...branchesOf([...this.outstanding.values()].filter(holdsOthers))]) {
      const other = last.get(forkOfBranch(branch));
      if (other === undefined || branchIndex(other) < branchIndex(branch)) last.set(forkOfBranch(branch), branch);
    }
    if (last.size === 0) return last;
    for (const branch of branchesOf(this.all().filter(({ status }) => status === 'done'))) {
      const writer = last.get(forkOfBranch(branch));
      if (writer !== undefined && branchIndex(branch) < branchIndex(writer)) last.delete(forkOfBranch(branch));
    }
    return last;
  }

  /** For a visit that has ended. */
  forgetWinnersIn(visit: string): void {
    for (const fork of this.winners.keys()) if (isWithin(fork, visit)) this.winners.delete(fork);
  }

  private addWinners(branches: readonly string[] = []): void {
    for (const branch of branches) this.winners.set(forkOfBranch(branch), branch);
  }

  /** Takes in what happened beyond the point that the run has gone back to. */
  addPast({ entries, known, winners, edits }: LedgerReading): void {
    if (edits) this.edits = new PendingEdits(edits);
    this.addWinners(winners);
    this.saved.known = [...new Set([...this.known, ...known])];
    for (const entry of entries) {
      const own = this.reached.get(entry.id);
      if (entry.outstanding) this.addOutstanding(entry);
      else if (own && own.status !== 'pending') this.update(own, entry);
    }
  }

  private addOutstanding(entry: StoredEntry): void {
    if (entry.status !== 'undone' && !entry.repeated) {
      this.outstanding.set(entry.id, entry);
      return;
    }
    this.spend(entry);
    this.add({ ...entry, outstanding: undefined, left: true });
  }

  private update(own: StoredEntry, { status, doubt, settled, result = own.result }: StoredEntry): void {
    const wasUndone = own.status === 'undone' || own.doubt === 'undoing';
    if (!wasUndone && (status === 'undone' || doubt === 'undoing')) this.saved.undoneBehind.push(own.visit);
    Object.assign(own, { status, doubt, settled, result });
  }

  /** Some of a sub-agent's entries could not be read. */
  markIncomplete(): void {
    this.saved.whole = false;
    this.saved.forgotten = [ANY_TOOL];
    this.noteForgotten(ANY_TOOL, this.saved.turn);
  }

  /** Keeps what is open, in doubt or in a saga, and each tool's latest calls. */
  private compact(): void {
    const kept = new Map<string, { calls: number; bytes: number }>();
    this.keptBytes = 0;
    this.addedBytes = 0;
    for (const entry of [...this.reached.values()].reverse()) {
      const isNeeded =
        entry.status === 'pending' || (entry.doubt && entry.effect === 'once') || this.isInSaga(entry.visit);
      if (!isNeeded && jsonBytes(entry.result) > MAX_KEPT_RESULT_BYTES) {
        entry.result = undefined;
        this.saved.whole = false;
      }
      const bytes = jsonBytes(entry);
      const before = kept.get(entry.tool) ?? { calls: 0, bytes: 0 };
      const total = { calls: before.calls + 1, bytes: before.bytes + bytes };
      kept.set(entry.tool, total);
      if (isNeeded || (total.calls <= MAX_KEPT_CALLS && total.bytes <= MAX_KEPT_CALL_BYTES)) this.keptBytes += bytes;
      else this.forget(entry);
    }
  }

  private forget({ id, tool, turn }: StoredEntry): void {
    this.noteForgotten(tool, turn);
    this.reached.delete(id);
    this.saved.whole = false;
    if (!this.hasForgotten(tool)) this.saved.forgotten.push(tool);
  }

  save(): SavedLedger {
    this.compact();
    const winners = [...this.winners.values()];
    const edits = this.edits.save();
    return {
      ...this.saved,
      entries: this.all(),
      spent: [...this.spent],
      ...(winners.length > 0 && { winners }),
      ...(edits && { edits }),
    };
  }

  /** A segment of release 1 carried no ledger over, so nothing is known of the calls before. */
  restore(saved: SavedLedger | undefined): void {
    if (!saved) return this.markIncomplete();
    const { entries, spent, winners, edits, ...rest } = saved;
    this.edits = new PendingEdits(edits);
    this.winners.clear();
    this.addWinners(winners);
    this.saved = rest;
    this.spent = new Map(spent);
    for (const entry of entries) (entry.outstanding ? this.outstanding : this.reached).set(entry.id, entry);
  }

  /** Every entry, for a sub-agent's parent. Undefined if some are gone, or they are too large to go with its result. */
  report(): StoredEntry[] | undefined {
    // An entry with no visit belongs to an agent above, whose past a sub-agent of release 1 has to read for itself.
    const entries = this.all().filter(({ visit }) => visit !== '');
    const isFinal = entries.every(({ status }) => status !== 'pending');
    return this.saved.whole && isFinal && jsonBytes(entries) <= MAX_REPORT_BYTES ? entries : undefined;
  }
}
