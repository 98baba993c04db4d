// The workflow that holds the events of one topic and key. A signal starts it, so a sender needs no worker and no run.
//
// Runs come and take events, and it only wakes them. If it sent events, one could reach a run that had just failed or
// stopped waiting.
import {
  ApplicationFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  defineUpdate,
  getExternalWorkflowHandle,
  scheduleActivity,
  setHandler,
  sleep,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { countWithin, jsonBytes } from '../../core/json.js';
import type { LoadStateInput, SaveStateInput } from '../../format/calls.js';
import {
  CONTINUE_AFTER_EVENTS,
  FULL_MAILBOX,
  MAX_INLINE_STATE_BYTES,
  MAX_LISTED_REQUEST_BYTES,
  PAGE_CHARACTERS,
} from '../../format/limits.js';
import {
  addressHash,
  type EventAddress,
  type MailboxContinuation,
  type MailboxMemo,
  type Publication,
  type SavedMailbox,
  type Take,
  type Taken,
  type UntakenPage,
} from '../../format/mailbox.js';
import { ACTIVITY, FORMAT, MEMO_KEY, QUERY, SIGNAL, UPDATE } from '../../format/names.js';
import { BETWEEN_RUNS } from '../../format/people.js';
import { BOOKKEEPING } from '../dispatcher.js';
import { refusal } from '../failures.js';
import { updatesAreScarce } from '../history-room.js';
import { HeldEvents } from './held-events.js';

/** So often it drops what has expired, and wakes all who wait. Those that still do say so again. */
const TIDY_EVERY = '7 days';
const WAKES_AT_ONCE = 500;
const MAX_LATE_BYTES = 1_000_000;

/** One after another, since a workflow task can take only a few. */
async function inTurn(count: number, type: string, inputOf: (index: number) => object): Promise<string[]> {
  const outputs: string[] = [];
  // A mailbox that failed would lose its events, so it tries for ever.
  const options = { ...BOOKKEEPING, retry: { maximumInterval: '30 seconds' } } as const;
  for (let index = 0; index < count; index++) outputs.push(await scheduleActivity(type, [inputOf(index)], options));
  return outputs;
}

async function load(state: MailboxContinuation['state']): Promise<SavedMailbox> {
  if (!('chunks' in state)) return state;
  const { runId, chunks } = state;
  const texts = await inTurn(chunks, ACTIVITY.loadState, (index): LoadStateInput => ({ format: FORMAT, runId, index }));
  return JSON.parse(texts.join('')) as SavedMailbox;
}

async function save(state: SavedMailbox): Promise<MailboxContinuation['state']> {
  const text = JSON.stringify(state);
  if (jsonBytes(text) <= MAX_INLINE_STATE_BYTES) return state;
  const chunks = Math.ceil(text.length / PAGE_CHARACTERS);
  await inTurn(chunks, ACTIVITY.saveState, (index): SaveStateInput => {
    return { format: FORMAT, index, text: text.slice(index * PAGE_CHARACTERS, (index + 1) * PAGE_CHARACTERS) };
  });
  return { runId: workflowInfo().runId, chunks };
}

class Mailbox {
  /** Set while the state is being saved. */
  private late: Publication[] | undefined;
  private isTimeToTidy = false;
  private shownUntaken: boolean | undefined;

  constructor(
    private readonly address: EventAddress,
    private readonly held: HeldEvents,
  ) {
    const receive = (event: Publication): void => {
      if (this.late) this.late.push(event);
      else held.add(event, Date.now());
    };
    setHandler(defineSignal<[Publication]>(SIGNAL.publish), receive, {
      description: 'Publishes an event: { id, value }.',
    });
    setHandler(defineUpdate<Taken, [Take]>(UPDATE.take), (take) => held.take(take, Date.now()), {
      validator: (take: Take | undefined) => {
        if (typeof take?.taker !== 'string') throw refusal({ code: 'InvalidInput', message: 'Only runs take events.' });
        if (this.late) throw ApplicationFailure.nonRetryable('The mailbox is continuing as new.', BETWEEN_RUNS);
      },
      description: 'For workers: gives a run its next event.',
    });
  }

  page(skip: number): UntakenPage {
    const rest = this.held.untaken.slice(skip);
    const events = rest.slice(0, Math.max(1, countWithin(rest, MAX_LISTED_REQUEST_BYTES)));
    return { ...this.address, events, more: events.length < rest.length };
  }

  private get mustWake(): boolean {
    return this.held.waiters.size > 0 && this.held.hasFree;
  }

  private get hasUntaken(): boolean {
    return this.held.untaken.length > 0;
  }

  /** By size only if that would free much: what nobody takes has to come along. */
  private get mustContinue(): boolean {
    const { historyLength, historySize } = workflowInfo();
    const isMostlyPast = historySize > FULL_MAILBOX.bytes / 2 && this.held.bytes < historySize / 3;
    return historyLength >= CONTINUE_AFTER_EVENTS || isMostlyPast || updatesAreScarce();
  }

  private async wake(): Promise<void> {
    const waiters = [...this.held.waiters];
    this.held.waiters.clear();
    const signal = (id: string): Promise<void> =>
      getExternalWorkflowHandle(id).signal(SIGNAL.wake, addressHash(this.address));
    // One that has ended needs no word. If it is resumed, it asks again.
    while (waiters.length > 0) await Promise.allSettled(waiters.splice(0, WAKES_AT_ONCE).map(signal));
  }

  private tidyLater(): void {
    this.isTimeToTidy = false;
    sleep(TIDY_EVERY).then(
      () => (this.isTimeToTidy = true),
      () => undefined,
    );
  }

  private async handOn(): Promise<never> {
    for (;;) {
      const late: Publication[] = (this.late = []);
      const state = await save(this.held.save());
      if (jsonBytes(late) <= MAX_LATE_BYTES)
        return continueAsNew(this.address, { state, late } satisfies MailboxContinuation);
      for (const event of late) this.held.add(event, Date.now());
    }
  }

  async serve(): Promise<void> {
    this.tidyLater();
    for (;;) {
      await condition(
        () => this.mustWake || this.isTimeToTidy || this.mustContinue || this.shownUntaken !== this.hasUntaken,
      );
      this.held.expire(Date.now());
      if (this.shownUntaken !== this.hasUntaken) {
        this.shownUntaken = this.hasUntaken;
        upsertMemo({ [MEMO_KEY]: { topic: this.address.topic, hasUntaken: this.hasUntaken } satisfies MailboxMemo });
      }
      if (this.isTimeToTidy) {
        if (this.held.isEmpty) return;
        this.tidyLater();
        await this.wake();
      }
      if (this.mustWake) await this.wake();
      if (this.mustContinue) return this.handOn();
    }
  }
}

export async function mailboxWorkflow(address: EventAddress, continued?: MailboxContinuation): Promise<void> {
  let page = (_skip: number): UntakenPage => null;
  setHandler(defineQuery<UntakenPage, [number?]>(QUERY.untaken), (skip) => page(skip ?? 0), {
    description: 'The events that no run has taken.',
  });
  // Until there is a handler, the SDK keeps signals and refuses updates.
  const held = new HeldEvents(continued && (await load(continued.state)));
  for (const event of continued?.late ?? []) held.add(event, Date.now());
  const mailbox = new Mailbox(address, held);
  page = (skip) => mailbox.page(skip);
  await mailbox.serve();
}
