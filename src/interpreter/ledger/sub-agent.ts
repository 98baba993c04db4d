// A parent's side of the ledger, for one sub-agent: it answers while that runs, and takes its entries when it ends.
import type { Awaitable } from '../../core/json.js';
import {
  applyOutcome,
  asSubAgentsOwn,
  gapEntry,
  underParent,
  type LedgerReading,
  type ParentMessage,
  type Proposal,
  type StoredEntry,
  type Verdict,
} from '../../format/ledger.js';
import type { Lane } from '../lanes.js';
import type { Visit } from '../visit.js';
import type { Ledger } from './ledger.js';

export class SubAgentAccount {
  private readonly intents = new Set<string>();
  private readonly parent: { node: string; visit: string };
  private readonly finish: () => void;
  private ended = false;

  constructor(
    private readonly ledger: Ledger,
    visit: Visit,
    private readonly lane: Lane | undefined,
  ) {
    this.parent = { node: visit.path, visit: visit.id };
    this.finish = ledger.begin('agent', visit.id);
  }

  async serve(message: ParentMessage, onHeld: () => void): Promise<unknown> {
    const { ledger, parent } = this;
    switch (message.type) {
      case 'intend': {
        const intent = underParent(message.intent, parent);
        this.intents.add(intent.id);
        return ledger.intend(intent, `${intent.visit} ${intent.id}`, true);
      }
      case 'withdraw':
        return ledger.withdraw(message.intent);
      case 'admit':
        return this.admit(message.proposal, onHeld);
      case 'note':
        return this.take(message.entry);
      case 'adopt': {
        const adopted = await ledger.adopt(`${parent.visit}/${message.visit}`);
        return adopted.map((entry) => asSubAgentsOwn(entry, parent));
      }
    }
  }

  private admit(proposal: Proposal, onHeld: () => void): Awaitable<Verdict> {
    const lane: Lane = {
      stepAside: () => {
        onHeld();
        return this.lane?.stepAside();
      },
    };
    const placed = {
      ...proposal,
      entry: underParent(proposal.entry, this.parent),
      call: `${this.parent.visit}/${proposal.call}`,
      lostIn: proposal.lostIn && `${this.parent.visit}/${proposal.lostIn}`,
    };
    return this.ledger.admit(placed, { lane, isGone: () => this.ended });
  }

  private take(given: StoredEntry): void {
    const { book } = this.ledger;
    const entry = underParent(given, this.parent);
    entry.args ??= book.get(entry.id)?.args;
    if (entry.outstanding) book.outstanding.set(entry.id, entry);
    else book.add(entry);
    this.ledger.changed(entry);
  }

  /** Without a reading, the sub-agent was started by release 1, or its history could not be read. */
  close(reading: Omit<LedgerReading, 'known'> | undefined): void {
    const { book } = this.ledger;
    if (this.ended) return;
    this.ended = true;
    book.forgetWinnersIn(this.parent.visit);
    for (const intent of this.intents) this.ledger.withdraw(intent);
    for (const entry of reading?.entries ?? []) this.take(entry);
    if (!reading?.complete) book.markIncomplete();
    // A saga must not pass over effects that it cannot see.
    if (!reading?.complete && book.isInSaga(this.parent.visit))
      book.add({ ...gapEntry(this.parent.visit), ...this.parent });
    // What it was allowed to do and has not reported, it never began. Unless its report is missing.
    for (const entry of book.pendingWithin(this.parent.visit)) {
      applyOutcome(entry, reading?.complete ? 'notStarted' : 'cutOff');
      this.ledger.changed(entry);
    }
    this.finish();
  }
}
