// Notices that a reset or a retry has taken the run back, and has a worker read what it did beyond that point.
import {
  CancellationScope,
  condition,
  defineQuery,
  scheduleActivity,
  setHandler,
  sleep,
  workflowInfo,
} from '@temporalio/workflow';
import { awaitableLater } from '../../core/awaitable.js';
import { AgentError } from '../../core/failure.js';
import type { AwaitStallInput, ReadLedgerInput, SegmentRef } from '../../format/calls.js';
import { FLAG } from '../../format/flags.js';
import type { LedgerReading, Stalled } from '../../format/ledger.js';
import { ACTIVITY, FORMAT, QUERY } from '../../format/names.js';
import type { GoingBack } from '../../interpreter/effects.js';
import type { Book } from '../../interpreter/ledger/book.js';
import type { Ledger } from '../../interpreter/ledger/ledger.js';
import { decide } from '../decide.js';
import type { Dispatcher } from '../dispatcher.js';
import { explainOrRethrow } from '../failures.js';
import type { Pacer } from '../pacer.js';
import { PATIENT, readPages } from '../pages.js';

export class GoingBackOnTemporal implements GoingBack {
  private shortSleeps = 0;
  private due = false;
  private noticedInTask = 0;
  private reading: Promise<void> | undefined;
  private activities = 0;

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly pacer: Pacer,
    private readonly children: () => string[],
  ) {
    setHandler(defineQuery<Stalled>(QUERY.stalled), () => ({ stalled: this.isStalled(), children: children() }), {
      description: 'For workers: whether every branch has ended, is held by the ledger, or waits for the outside.',
    });
  }

  /** Not deterministic: see `Dispatcher.resumed`. */
  private unread({ known }: Book): SegmentRef[] {
    const { workflowId, runId, attempt } = workflowInfo();
    const retried = attempt > 1 ? [{ workflowId, runId }] : [];
    return [...(this.dispatcher.resumed ?? []), ...retried].filter((segment) => !known.includes(segment.runId));
  }

  private isDue(book: Book): boolean {
    const { historyLength } = workflowInfo();
    if (this.due || this.noticedInTask === historyLength) return this.due;
    this.due = decide(FLAG.wentBack(historyLength), this.unread(book).length > 0);
    if (this.due) this.noticedInTask = historyLength;
    return this.due;
  }

  catchUp(book: Book): Promise<void> | undefined {
    if (this.reading || !this.isDue(book)) return this.reading;
    const readPast = async (): Promise<void> => {
      try {
        book.addPast(await this.read({ unread: this.unread(book) }));
        this.due = false;
      } finally {
        this.reading = undefined;
      }
    };
    this.reading = awaitableLater(CancellationScope.nonCancellable(readPast));
    return this.reading;
  }

  beforeNode(book: Book): Promise<void> | undefined {
    const waits = decide(FLAG.awaitsEdits(workflowInfo().historyLength), this.unread(book).length > 0);
    return waits ? this.catchUp(book) : undefined;
  }

  /** Reads the past at once. By the run's next write, which may be days away, the server may have dropped it. */
  async watch(ledger: Ledger): Promise<void> {
    for (;;) {
      await condition(() => ledger.isOpen && this.isDue(ledger.book));
      await this.catchUp(ledger.book);
    }
  }

  async read(what: Pick<ReadLedgerInput, 'unread' | 'child'>): Promise<LedgerReading> {
    const summary = what.child ? "a sub-agent's ledger" : 'the ledger from before the run went back';
    const reading = ++this.activities;
    try {
      const activity = { type: ACTIVITY.readLedger, name: `ledger:${reading}`, summary };
      return await readPages<ReadLedgerInput, LedgerReading>(this.dispatcher, activity, { ...what, reading });
    } catch (error) {
      const { reason } = explainOrRethrow(error);
      throw new AgentError(
        'InvalidHistory',
        `Nothing more is written, because ${summary} cannot be read: ${reason}. Check the workers' logs, and resume the run.`,
      );
    }
  }

  until(holds: () => boolean): Promise<void> {
    return condition(holds);
  }

  inThisScope(): <T>(work: () => Promise<T>) => Promise<T> {
    const scope = CancellationScope.current();
    return (work) => scope.run(work);
  }

  /** For a sleep so short that a held call waits for its branch. */
  countAsGoingOn(sleeping: Promise<void>): void {
    const wake = (): void => {
      this.shortSleeps--;
    };
    this.shortSleeps++;
    sleeping.then(wake, wake);
  }

  private isStalled(): boolean {
    const { dispatcher, pacer } = this;
    return !dispatcher.isWorking && pacer.idle && !dispatcher.budget.isWaiting && this.shortSleeps === 0;
  }

  untilStalled(isWanted: () => boolean): Promise<boolean> {
    return CancellationScope.nonCancellable(async () => {
      for (;;) {
        await condition(() => !isWanted() || this.isStalled());
        if (!isWanted()) return false;
        const { ended } = this.dispatcher;
        // An answer may have woken a branch in this same task. The timer lets that branch go on first.
        await sleep(1);
        const hasMoved = (): boolean => !this.isStalled() || this.dispatcher.ended !== ended;
        if (!hasMoved() && (await this.childrenStall(() => hasMoved() || !isWanted()))) return true;
      }
    });
  }

  /** Only a worker can look into sub-agents. It is called off as soon as this run moves. */
  private async childrenStall(isOutdated: () => boolean): Promise<boolean> {
    const children = this.children();
    if (children.length === 0) return true;
    let answer: boolean | undefined;
    const scope = new CancellationScope();
    // A worker that cannot tell within its time answers "not yet", and is asked again.
    const options = { ...PATIENT, activityId: `stalled:${++this.activities}`, summary: 'can a sub-agent go on?' };
    const input: AwaitStallInput = { format: FORMAT, children };
    void scope
      .run(() => scheduleActivity<boolean>(ACTIVITY.awaitStall, [input], options))
      // If no worker can tell, the held calls are refused, which is the safe side.
      .catch(() => true)
      .then((stalled) => {
        answer = stalled;
      });
    await condition(() => answer !== undefined || isOutdated());
    scope.cancel();
    return answer === true && !isOutdated();
  }
}
