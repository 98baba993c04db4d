// What a history can say, in Polder's terms. decoder.ts makes these, and everything that reads a run folds them.
import type { Failure, Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { RunUsage } from '../core/usage.js';
import type { ActivityInput, ResumeNote } from '../format/calls.js';
import type { Finding, StoredEntry } from '../format/ledger.js';
import type { Answer, InboxMessage, MessageReceipt } from '../format/people.js';
import type { Repairs } from '../format/repairs.js';
import type { MigrationOrders } from '../format/recording.js';
import type { RunMemo, StartOptions } from '../format/workflow.js';

/** A place in a history. `at` is in milliseconds since 1970. */
export interface Moment {
  eventId: number;
  at: number;
}

/** A place, with the event that completed the latest workflow task. For a command, that task issued it. */
export interface Issued extends Moment {
  task: number;
}

/** What a segment's first event says of it, payloads apart. */
export interface SegmentStart {
  workflowId: string;
  agent: string;
  taskQueue: string;
  startedAt: number;
  /** The id that the segment started with. A reset gives it another, and leaves this one. */
  originalRunId: string;
  firstRunId: string;
  /** The segment before it: one that continued as new, was retried, or fired by cron. */
  previousRunId?: string;
  parentId?: string;
  parentRunId?: string;
  /** Above 1 under a workflow retry policy. */
  attempt: number;
  /** Its first workflow task is put off, so this event may be the only one. */
  delayed: boolean;
}

export interface CallEnd extends Moment {
  how: 'completed' | 'failed' | 'timedOut' | 'cancelled';
  output?: unknown;
  error?: Error;
}

/** An activity. The decoder fills it in as later events tell more. */
export interface CallRecord extends Issued {
  id: string;
  type: string;
  local: boolean;
  input: Partial<ActivityInput> & { key?: string };
  /** Temporal records the start only once the activity has ended. */
  startedAt?: number;
  attempts: number;
  /** Why the attempt before the last failed. */
  retriedAfter?: string;
  /** The workflow asked to cancel it here. */
  cancelled?: Issued;
  end?: CallEnd;
  /** Its segment closed before any worker had it. No history says so: the segment's description does. */
  unstarted?: true;
}

/** A child workflow. The decoder fills it in as later events tell more. */
export interface ChildRecord extends Issued {
  workflowId: string;
  runId?: string;
  agent: string;
  input: Json;
  /** Absent for a child that is no sub-agent. */
  parent?: StartOptions['parent'];
  /** `entries` and `usage`: if they came with its result or its failure. */
  end?: Moment & { completed: boolean; result: Result<Json>; entries?: StoredEntry[]; usage?: RunUsage };
}

/** The decoder fills in its end. */
export interface TimerRecord extends Issued {
  durationMs: number;
  summary?: string;
  end?: Moment & { fired: boolean };
}

export interface Reset {
  /** The segment that it left behind, and the one that it made. */
  baseRunId: string;
  newRunId: string;
  /** Absent if the reset was not made by `resume`. */
  note?: ResumeNote;
  /** For a migration. */
  orders?: MigrationOrders;
  /** What the note has settled, by entry. */
  settlements?: Record<string, { finding: Finding; by?: string }>;
  repairs?: Repairs;
}

/** How a segment ended. */
export interface Ending {
  status: 'completed' | 'failed' | 'cancelled' | 'terminated' | 'timedOut' | 'continued';
  output?: Json;
  failure?: Failure;
  stack?: string;
  nextRunId?: string;
}

export type FactBody =
  | { type: 'started'; start: SegmentStart; input: Json; options: StartOptions }
  /** The server may show these events before they are stored, and then give their ids to others. */
  | { type: 'taskPending'; attempt: number }
  | { type: 'taskCompleted' }
  | { type: 'taskFailed'; reason: string }
  /** No worker took the task in time, or none reported back. */
  | { type: 'taskTimedOut' }
  | { type: 'reset'; reset: Reset }
  | { type: 'memo'; memo: Partial<RunMemo> }
  | { type: 'timer'; timer: TimerRecord }
  | { type: 'callScheduled' | 'callEnded'; call: CallRecord }
  | { type: 'childInitiated' | 'childStarted' | 'childEnded'; child: ChildRecord }
  /** The workflow cancels a timer, a sub-agent or this call. */
  | { type: 'cancelling'; call?: CallRecord }
  /** Somebody asks to cancel the run. */
  | { type: 'cancelRequested' }
  /** The run began to stop, because a node had computed for too long. */
  | { type: 'overran' }
  | { type: 'messageSent'; message: InboxMessage }
  | { type: 'messageQueued'; message: InboxMessage; receipt: MessageReceipt }
  /** A client has stopped a turn. */
  | { type: 'interrupted' }
  /** An open request took this answer. */
  | { type: 'answered'; answer: Answer }
  | { type: 'ended'; ending: Ending };

export type Fact = Issued & FactBody;
