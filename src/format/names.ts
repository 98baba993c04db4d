// Names that histories and clients hold. They are stored format: none may change or be reused.

/** The version of the stored format. */
export const FORMAT = 1;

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
} as const;

export const QUERY = { status: 'polder.status', prompt: 'polder.prompt' } as const;
export const UPDATE = { answer: 'polder.answer', send: 'polder.send', interrupt: 'polder.interrupt' } as const;
export const SIGNAL = { frames: 'polder.frames' } as const;
export const MEMO_KEY = 'polder';

/** The failure of an activity that ran nothing, because it could not learn what had run before a reset. */
export const HISTORIES_UNREADABLE = 'HistoriesUnreadable';
