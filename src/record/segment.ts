// One Temporal run of an agent, as the fold of its facts.
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import type { Json } from '../core/json.js';
import type { SegmentRef } from '../format/calls.js';
import type { JournalEntry } from '../format/journal.js';
import type { Answer, InboxMessage, MessageReceipt } from '../format/people.js';
import type { RunMemo, StartOptions } from '../format/workflow.js';
import { blockedAfter } from './blockage.js';
import { Decoder, resetIn, startIn, type Decoding } from './decoder.js';
import type {
  CallRecord,
  ChildRecord,
  Ending,
  Fact,
  Issued,
  Moment,
  Reset,
  SegmentStart,
  TimerRecord,
} from './facts.js';
import { fetchEvents, type HistoryEvent, type SegmentLocator } from './histories.js';

export interface Segment extends SegmentRef, SegmentStart {
  input: Json;
  options: StartOptions;
  /** The highest format that anything in it names. A workflow that is no agent has none. */
  format?: number;
  /** Completed workflow tasks. `clock`: the time that the code saw. `cancels`: it cancelled a call, a timer or a sub-agent. */
  tasks: (Moment & { clock: number; cancels: boolean })[];
  /** When a workflow task that has not completed was scheduled or started. */
  pendingAt?: number;
  calls: CallRecord[];
  children: ChildRecord[];
  timers: TimerRecord[];
  memos: (Issued & { memo: Partial<RunMemo> })[];
  journal: (Issued & { entry: JournalEntry })[];
  /** Answers that an open request took. */
  answers: (Moment & { answer: Answer })[];
  /** Where messages were sent to the run. */
  messages: Moment[];
  /** Those that it queued. */
  inbox: InboxMessage[];
  interrupts: Issued[];
  /** What the first sender of each message was told, by the message's id. */
  receipts: Map<string, MessageReceipt>;
  resets: (Moment & Reset)[];
  cancelRequested?: Moment;
  overran?: Issued;
  /** Why its latest workflow task failed, if none has completed since. */
  blocked?: string;
  end?: Issued & Ending;
  /** What it was read from, for a replay or an export. */
  events: readonly HistoryEvent[];
}

/** A server, or a file. */
export interface HistoryStore extends Decoding {
  events(segment: SegmentLocator): Promise<HistoryEvent[] | undefined>;
}

const READS_AT_ONCE = 8;

export function decodingOf({ options }: Client): Decoding {
  return { converter: options.loadedDataConverter, namespace: options.namespace };
}

export function serverStore(client: Client): HistoryStore {
  const limit = pLimit(READS_AT_ONCE);
  return { ...decodingOf(client), events: (segment) => limit(() => fetchEvents(client, segment)) };
}

/** A segment's own id: that of its last reset, or else the one that it started with. */
export function runIdOf(events: readonly HistoryEvent[]): string {
  const lastReset = events.findLast(resetIn);
  return (lastReset ? resetIn(lastReset)?.newRunId : startIn(events[0])?.originalRunId) ?? '';
}

export function emptySegment(start: SegmentRef & SegmentStart): Segment {
  return {
    ...start,
    input: null,
    options: {},
    tasks: [],
    calls: [],
    children: [],
    timers: [],
    memos: [],
    journal: [],
    answers: [],
    messages: [],
    inbox: [],
    interrupts: [],
    receipts: new Map(),
    resets: [],
    events: [],
  };
}

export function addFact(segment: Segment, fact: Fact): void {
  const here = { eventId: fact.eventId, at: fact.at, task: fact.task };
  const addJournal = (entries: readonly JournalEntry[] = []): void => {
    for (const entry of entries) segment.journal.push({ ...here, entry });
  };
  segment.blocked = blockedAfter(segment.blocked, fact);
  switch (fact.type) {
    case 'started':
      segment.input = fact.input;
      segment.options = fact.options;
      segment.receipts = new Map(fact.options.continued?.inbox.receipts);
      break;
    case 'taskPending':
      segment.pendingAt = fact.at;
      break;
    case 'interrupted':
      segment.interrupts.push(here);
      break;
    case 'taskCompleted':
      segment.tasks.push({ ...here, clock: segment.pendingAt ?? fact.at, cancels: false });
      segment.pendingAt = undefined;
      break;
    case 'cancelling': {
      const task = segment.tasks.at(-1);
      if (task) task.cancels = true;
      break;
    }
    case 'cancelRequested':
      segment.cancelRequested ??= here;
      break;
    case 'overran':
      segment.overran = here;
      break;
    case 'reset':
      segment.resets.push({ ...here, ...fact.reset });
      break;
    case 'memo':
      segment.memos.push({ ...here, memo: fact.memo });
      addJournal(fact.memo.journal);
      break;
    case 'timer':
      segment.timers.push(fact.timer);
      break;
    case 'callScheduled':
      segment.calls.push(fact.call);
      addJournal(fact.call.input.journal);
      break;
    case 'childInitiated':
      segment.children.push(fact.child);
      break;
    case 'messageSent':
      segment.messages.push(here);
      break;
    case 'messageQueued':
      if (!segment.receipts.has(fact.message.id)) segment.inbox.push(fact.message);
      segment.receipts.set(fact.message.id, fact.receipt);
      break;
    case 'answered':
      segment.answers.push({ ...here, answer: fact.answer });
      break;
    case 'ended':
      segment.end = { ...here, ...fact.ending };
      break;
  }
}

/** Undefined if the store does not have the segment. */
export async function readSegment(store: HistoryStore, locator: SegmentLocator): Promise<Segment | undefined> {
  const { workflowId } = locator;
  const events = await store.events(locator);
  const start = startIn(events?.[0]);
  if (!events || !start) return undefined;
  const segment = emptySegment({ ...start, workflowId, runId: runIdOf(events) });
  const decoder = new Decoder(workflowId, store);
  for (const event of events) for (const fact of await decoder.read(event)) addFact(segment, fact);
  return { ...segment, format: decoder.format, events };
}

/** `readSegment` on some store, or a cache before it. */
export type SegmentReader = (locator: SegmentLocator) => Promise<Segment | undefined>;

/** The segment that continued as this one. A retry or a cron run names the one before it too, but starts afresh. */
export function continuedFrom({ options, previousRunId }: Segment): string | undefined {
  return options.continued ? previousRunId : undefined;
}
