// Decides whether a write runs. Sub-agents cannot see each other, so where that matters each asks its parent, up to the root.
import { jsonBytes, type Awaitable } from '../../core/json.js';
import { RUN_CANCELLED } from '../../format/failures.js';
import { FLAG } from '../../format/flags.js';
import { isWithin } from '../../format/ids.js';
import {
  ANY_TOOL,
  applyFinding,
  isClaimable,
  trimmed,
  type Finding,
  type Inheritance,
  type Proposal,
  type StoredEntry,
  type Verdict,
} from '../../format/ledger.js';
import { MAX_KEPT_CALL_BYTES, MAX_KEPT_CALLS, MAX_KEPT_RESULT_BYTES, MAX_REPORT_BYTES } from '../../format/limits.js';
import type { Effects, GoingBack, ParentLink } from '../effects.js';
import type { Absence, Lane } from '../lanes.js';
import { Book } from './book.js';
import { Races } from './races.js';
import {
  claimableBy,
  doubtBefore,
  earlierAttempt,
  firstHolder,
  freeKey,
  refuseHeld,
  refuseInDoubt,
  refuseLoser,
  refuseUnreadable,
} from './verdicts.js';

/** Whoever waits for a verdict. */
export interface Petitioner {
  readonly lane: Lane | undefined;
  /** It is a sub-agent that has ended meanwhile. */
  isGone?(): boolean;
}

/** Work that may yet add entries. */
interface Underway {
  readonly kind: 'write' | 'agent' | 'saga';
  readonly visit: string;
}

export class Ledger {
  readonly book: Book;
  readonly races: Races;
  /** What to call when a person settles an entry that a saga is asking about. */
  readonly onSettled: Map<string, () => void> = new Map();
  /** The ledger is restored, so that the past can be added to it. */
  isOpen = false;
  /** Calls that wait for approval, which the rules of later ones must see. */
  private readonly intents = new Map<string, StoredEntry>();
  /** Ids of the entries and intents that the parent has a copy of. */
  private readonly shared = new Set<string>();
  private readonly underway = new Set<Underway>();
  private readonly wakers: (() => void)[] = [];
  private changes = 0;
  private held = 0;
  private stalemates = 0;
  private watching = false;

  constructor(
    private readonly effects: Pick<Effects, 'ledger' | 'decide'>,
    inherited: Inheritance | undefined,
  ) {
    this.book = new Book(inherited);
    this.races = new Races(this.book);
  }

  /** A promise, if the run has gone back and has yet to learn what it did beyond that point. */
  catchUp(): Promise<void> | undefined {
    return this.effects.ledger.goingBack?.catchUp(this.book);
  }

  /** At once in the usual case: a promise more would change the order of an open run's commands. */
  admit(proposal: Proposal, petitioner: Petitioner, hasWaited = false): Awaitable<Verdict> {
    const { book } = this;
    const { entry } = proposal;
    const reading = this.catchUp();
    if (reading) return reading.then(() => this.admit(proposal, petitioner));

    if (petitioner.isGone?.()) return { refuse: RUN_CANCELLED, heldBy: [] };

    const lostIn = proposal.lostIn ?? this.races.lostBranchAround(entry.visit);
    if (lostIn !== undefined) return this.admitLoser({ ...proposal, lostIn }, petitioner);
    const claimed = claimableBy(book, entry);
    if (claimed) return this.enter(proposal, { claim: claimed });
    const gap = firstHolder(book, ANY_TOOL);
    if (gap) return this.enter(proposal, refuseUnreadable(entry, gap));
    if (!firstHolder(book, entry.tool)) return this.admitNew(proposal, petitioner);
    if (hasWaited) return this.enter(proposal, refuseHeld(book, entry));
    return this.hold(entry.tool, petitioner).then(() => this.admit(proposal, petitioner, true));
  }

  /** A branch that has lost a race gets the results of the writes that it made then, and makes no other. */
  private admitLoser(proposal: Proposal, { lane }: Petitioner): Awaitable<Verdict> {
    const { parent } = this.effects.ledger;
    const claimed = claimableBy(this.book, proposal.entry, proposal.lostIn);
    if (claimed) return this.enter(proposal, { claim: claimed, hasLost: true });
    return parent
      ? this.leaveToParent(parent, proposal, proposal.entry.id, lane)
      : this.enter(proposal, refuseLoser(proposal.entry));
  }

  private admitNew(proposal: Proposal, { lane }: Petitioner): Awaitable<Verdict> {
    const { book, effects } = this;
    const { entry, call, byModel, intent = '' } = proposal;
    const parameters = effects.ledger.toolNamed(entry.tool)?.parameters;
    const doubt = byModel ? doubtBefore(book, entry, parameters) : undefined;
    if (effects.decide(FLAG.refuses(call), doubt !== undefined))
      return this.enter(proposal, refuseInDoubt(entry, doubt));

    const key = earlierAttempt(book, proposal, parameters)?.id ?? freeKey(book, entry.id);
    const mayRepeatAnother = byModel && (entry.effect === 'once' || book.isDoubtedAbove(entry.tool));
    const siblingsMatter = this.shared.has(intent) || mayRepeatAnother || book.isContested(entry.tool);
    if (!effects.ledger.parent || !effects.decide(FLAG.asksParent(call), siblingsMatter))
      return this.enter(proposal, { run: key });
    return this.leaveToParent(effects.ledger.parent, proposal, key, lane);
  }

  private leaveToParent(parent: ParentLink, proposal: Proposal, key: string, lane: Lane | undefined): Promise<Verdict> {
    return this.askParent(parent, { ...proposal, entry: { ...proposal.entry, id: key } }, lane).then((verdict) => {
      this.shared.delete(proposal.intent ?? '');
      if (!('refuse' in verdict)) this.shared.add('run' in verdict ? verdict.run : verdict.claim.id);
      return this.enter(proposal, verdict);
    });
  }

  private async askParent(parent: ParentLink, proposal: Proposal, lane: Lane | undefined): Promise<Verdict> {
    const message = {
      type: 'admit' as const,
      proposal: { ...proposal, entry: trimmed(proposal.entry, MAX_REPORT_BYTES) },
    };
    let absence: Absence | undefined;
    try {
      return await parent.ask(message, () => {
        absence ??= lane?.stepAside();
      });
    } finally {
      await absence?.end();
    }
  }

  /** For a write that is re-enacted. It was decided then, and keeps its key. */
  enterAgain(proposal: Pick<Proposal, 'entry' | 'intent'>, verdict: Verdict): Verdict {
    const { entry, intent = '' } = proposal;
    if ('run' in verdict && verdict.run !== entry.id) this.book.spend({ ...entry, id: verdict.run });
    const siblingsMatter = this.shared.has(intent) || entry.effect === 'once';
    if ('run' in verdict && this.effects.ledger.parent && siblingsMatter) this.shared.add(verdict.run);
    return this.enter(proposal, verdict);
  }

  /** Writes a verdict into the book. */
  private enter({ entry, intent }: Pick<Proposal, 'entry' | 'intent'>, verdict: Verdict): Verdict {
    if (intent !== undefined) this.withdraw(intent);
    if ('refuse' in verdict) return verdict;
    const { node, visit, approvedBy } = entry;
    const before = 'claim' in verdict ? verdict.claim : this.book.get(verdict.run);
    if (before && before.id !== entry.id) this.book.spend(before);
    if ('run' in verdict) {
      const doubt = before?.doubt ?? verdict.doubt;
      this.book.add({ ...entry, id: verdict.run, doubt });
      return { ...verdict, doubt };
    }
    const { outstanding: _outstanding, released: _released, left: _left, ...kept } = verdict.claim;
    this.book.add({ ...kept, node, visit, args: kept.args ?? entry.args, approvedBy: kept.approvedBy ?? approvedBy });
    return verdict;
  }

  /**
   * A map paid items 1 and 3, failed at 2, and is resumed. Item 2's call looks like a rewording of item 3's, until
   * that has claimed its entry. So the call waits, and gives up its lane, for as long as some branch can go on.
   */
  private async hold(tool: string, petitioner: Petitioner): Promise<void> {
    const goingBack = this.effects.ledger.goingBack as GoingBack;
    const round = this.stalemates;
    const isFree = (): boolean => !firstHolder(this.book, tool);
    const absence = petitioner.lane?.stepAside();
    this.held++;
    this.watchForStalemate(goingBack);
    try {
      await goingBack.until(() => isFree() || this.stalemates > round || petitioner.isGone?.() === true);
    } finally {
      this.held--;
      await absence?.end();
    }
  }

  private watchForStalemate(goingBack: GoingBack): void {
    if (this.watching) return;
    this.watching = true;
    void goingBack
      .untilStalled(() => this.held > 0)
      .then((stalled) => {
        this.watching = false;
        if (stalled) this.stalemates++;
        else if (this.held > 0) this.watchForStalemate(goingBack);
      });
  }

  /** For an entry whose status has changed. A parent hears of those that it has, and of every doubt and its end. */
  changed(entry: StoredEntry): void {
    const { decide } = this.effects;
    const { parent } = this.effects.ledger;
    this.changes++;
    const isNews =
      this.shared.has(entry.id) || (entry.effect === 'once' && (entry.doubt ?? entry.settled) !== undefined);
    if (parent && decide(FLAG.tellsParent(this.changes), isNews))
      parent.tell({ type: 'note', entry: trimmed(entry, MAX_KEPT_RESULT_BYTES) });
    if (entry.doubt) this.shared.add(entry.id);
    else this.shared.delete(entry.id);
    this.book.noteSize(entry);
  }

  settle(entry: StoredEntry, finding: Finding, by: string | undefined): void {
    applyFinding(entry, finding, { by });
    this.changed(entry);
    this.onSettled.get(entry.id)?.();
  }

  /** Notes a call that is about to be checked for approval, and gives the calls of its tool before it. */
  intend(intent: StoredEntry, call: string, isWanted: boolean): Awaitable<StoredEntry[] | null> {
    const reading = this.catchUp();
    if (reading) return reading.then(() => this.intend(intent, call, isWanted));
    const { decide } = this.effects;
    const { parent } = this.effects.ledger;
    const asksParent = parent && decide(FLAG.asksParent(`${call}?`), isWanted);
    if (!isWanted && !asksParent) return null;

    // After a resume, the entry that this very call is about to claim is no other call.
    const itself = claimableBy(this.book, intent);
    const own = [...this.book.all(), ...this.intents.values()].filter(
      (entry) => entry.tool === intent.tool && entry !== itself,
    );
    this.intents.set(intent.id, intent);
    if (!asksParent) return this.shown(intent.tool, own);
    this.shared.add(intent.id);
    return parent.ask({ type: 'intend', intent: trimmed(intent, MAX_REPORT_BYTES) }).then((above) => {
      const merged = new Map([...(above ?? []), ...own].map((entry) => [entry.id, entry]));
      merged.delete(itself?.id ?? '');
      return above && this.shown(intent.tool, [...merged.values()]);
    });
  }

  /** A rule that saw only some of the calls could be talked past its limit, so it sees all or none. */
  private shown(tool: string, calls: StoredEntry[]): StoredEntry[] | null {
    const isUnsure = this.book.hasForgotten(tool) || firstHolder(this.book, ANY_TOOL) !== undefined;
    if (isUnsure || calls.length > MAX_KEPT_CALLS || calls.some(({ args }) => args === undefined)) return null;
    const brief = calls.map((entry) => ({ ...trimmed(entry, MAX_KEPT_RESULT_BYTES), args: entry.args }));
    return jsonBytes(brief) <= MAX_KEPT_CALL_BYTES ? brief : null;
  }

  withdraw(intent: string): void {
    this.intents.delete(intent);
    if (this.shared.delete(intent)) this.effects.ledger.parent?.tell({ type: 'withdraw', intent });
  }

  /** Takes over, for a saga that has failed, the outstanding entries that were made inside it before the run went back. */
  async adopt(visit: string): Promise<StoredEntry[]> {
    await this.catchUp();
    const parent = this.book.hasParentGoneBack ? this.effects.ledger.parent : undefined;
    // A parent that was terminated cannot answer, and the saga must still undo its own effects.
    const above = (await parent?.ask({ type: 'adopt', visit }).catch(() => undefined)) ?? [];
    const own = [...this.book.outstanding.values()].filter((entry) => isWithin(entry.visit, visit));
    const adopted = [...above, ...own.filter(isClaimable)].map((entry) => ({ ...entry, outstanding: undefined }));
    for (const entry of adopted) this.book.add(entry);
    return adopted;
  }

  /** Marks work as underway, until the function that it returns is called. */
  begin(kind: Underway['kind'], visit: string): () => void {
    const work = { kind, visit };
    this.underway.add(work);
    return () => {
      this.underway.delete(work);
      for (const wake of this.wakers.splice(0)) wake();
    };
  }

  async untilNone(matches: (work: Underway) => boolean): Promise<void> {
    while ([...this.underway].some(matches)) await new Promise<void>((wake) => this.wakers.push(wake));
  }
}
