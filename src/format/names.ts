// Names that histories and clients hold. They are stored format: none may change or be reused.

/** The version of the stored format. */
export const FORMAT = 2;

export const DEFAULT_TASK_QUEUE = 'polder';

/** A tool's activity type is its own name, which cannot hold a dot. */
export const ACTIVITY = {
  model: 'polder.model',
  /** Opens a question or an approval. */
  request: 'polder.request',
  /** Validates an approver's edited arguments. */
  checkEdit: 'polder.checkEdit',
  /** Asks what `resume` has added to the limits. */
  extension: 'polder.extension',
  saveState: 'polder.saveState',
  loadState: 'polder.loadState',
  /** Records a write that did not run: it claimed an entry of the ledger, or was withheld. */
  recall: 'polder.recall',
  verify: 'polder.verify',
  undo: 'polder.undo',
  /** Checks and records a person's word on an entry. */
  settle: 'polder.settle',
  /** Reads entries from histories: those left behind, or a sub-agent's. */
  readLedger: 'polder.readLedger',
  /** Reads what a migration re-enacts. */
  readRecording: 'polder.readRecording',
  /** Notes which call of the new code took which recorded step. */
  reenacted: 'polder.reenacted',
  /** Waits until no sub-agent can go on. */
  awaitStall: 'polder.awaitStall',
  /** Asks a mailbox for the run's next event. */
  take: 'polder.take',
  publish: 'polder.publish',
  /** Asks whether the server has the search attribute for labels. */
  hasIndex: 'polder.hasIndex',
} as const;

export const QUERY = {
  status: 'polder.status',
  prompt: 'polder.prompt',
  stalled: 'polder.stalled',
  storage: 'polder.storage',
  /** A mailbox's. */
  untaken: 'polder.untaken',
} as const;
export const UPDATE = {
  answer: 'polder.answer',
  send: 'polder.send',
  interrupt: 'polder.interrupt',
  settle: 'polder.settle',
  /** A mailbox's. */
  take: 'polder.take',
} as const;
export const SIGNAL = {
  frames: 'polder.frames',
  toParent: 'polder.toParent',
  toChild: 'polder.toChild',
  /** From a worker: a node of the run did not give the thread back. */
  overran: 'polder.overran',
  /** From a worker that lacks the run's agent or a tool. As a new event, it has the failed task retried at once. */
  retry: 'polder.retry',
  /** To a mailbox: an event. */
  publish: 'polder.publish',
  /** From a mailbox: it may have an event for the run. */
  wake: 'polder.wake',
} as const;
/** Workflow types that every bundle holds, and that are no agents. */
export const CHECK_SETTLEMENT = 'polder.checkSettlement';
export const MAILBOX = 'polder.mailbox';
/** The type of a workflow that no worker runs. Its input is the result of a call that a migration adds. */
export const MADE_CALL = 'polder.madeCall';
/** The type and the task queue of another that no worker runs. While it is open, its id locks a segment. */
export const RESUME_LOCK = 'polder.resumeLock';

/** The custom event with which a migrated run goes on. */
export const MIGRATED_EVENT = 'polder.migrated';
/** A custom event with `{ reason }`: the run's workflow task fails, so it stands still until a worker has code that fits it. */
export const BLOCKED_EVENT = 'polder.blocked';
/** A custom event: the run that was blocked goes on. */
export const UNBLOCKED_EVENT = 'polder.unblocked';

/** The summary of the timer of an agent's timeout. That of a sleep is its node's path. */
export const DEADLINE_SUMMARY = "the agent's timeout";

export const MEMO_KEY = 'polder';
/** A keyword list with a hash for each of a run's labels. */
export const LABEL_INDEX = 'PolderLabels';

/** In release 1, the failure of an activity that ran nothing, because it could not learn what had run before a reset. */
export const HISTORIES_UNREADABLE = 'HistoriesUnreadable';
