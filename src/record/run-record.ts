// One Temporal run, decoded: what its history says in Polder's terms.
import type { Failure } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { ActivityInput, ResumeNote, RunRef } from '../format/calls.js';
import type { JournalEntry } from '../format/journal.js';
import type { Answer } from '../format/people.js';
import type { RunMemo, StartOptions } from '../format/workflow.js';

/** A place in a history. `at` is in milliseconds since 1970. */
export interface Moment {
  eventId: number;
  at: number;
}

/** A command, with the event that completed the workflow task which issued it. */
export interface Issued extends Moment {
  task: number;
}

export interface CallEnd extends Moment {
  how: 'completed' | 'failed' | 'timedOut' | 'cancelled';
  output?: unknown;
  failure?: Failure;
  /** The type of the failure as Temporal has it. */
  failureType?: string;
}

/** An activity. */
export interface CallRecord extends Issued {
  /** A local activity has only a number. */
  id: string;
  type: string;
  local: boolean;
  input: Partial<ActivityInput> & { key?: string };
  /** Temporal records the start only once the activity has ended. */
  startedAt?: number;
  attempts: number;
  /** Why the attempt before the last failed. */
  retriedAfter?: string;
  end?: CallEnd;
}

export interface ChildRecord extends Issued {
  workflowId: string;
  runId?: string;
  agent: string;
  end?: Moment & { completed: boolean };
}

export interface TimerRecord extends Issued {
  durationMs: number;
  summary?: string;
}

export interface ResetRecord extends Moment {
  baseRunId: string;
  /** Absent if the reset was not made by `resume`. */
  note?: ResumeNote;
}

export interface RunEnd extends Issued {
  status: 'completed' | 'failed' | 'cancelled' | 'terminated' | 'timedOut' | 'continued';
  output?: Json;
  failure?: Failure;
  stack?: string;
  nextRunId?: string;
}

export interface RunRecord extends RunRef {
  agent: string;
  taskQueue: string;
  startedAt: number;
  firstRunId: string;
  /** The run that continued as this one. */
  previousRunId?: string;
  parentId?: string;
  input: Json;
  options: StartOptions;
  /** The highest format that anything in it names. A workflow that is no agent has none. */
  format?: number;
  /** Completed workflow tasks. `cancels`: it cancelled a call, a timer or a sub-agent. */
  tasks: (Moment & { cancels: boolean })[];
  calls: CallRecord[];
  children: ChildRecord[];
  timers: TimerRecord[];
  memos: (Issued & { memo: RunMemo })[];
  journal: (Issued & { entry: JournalEntry })[];
  /** Answers that an open request took. */
  answers: (Moment & { answer: Answer })[];
  /** Where messages were sent to the run. */
  messages: Moment[];
  resets: ResetRecord[];
  cancelRequested?: Moment;
  /** Why its latest workflow task failed, if none has completed since. */
  blocked?: string;
  end?: RunEnd;
}
