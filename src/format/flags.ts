// Every place where a workflow's commands depend on what its history recorded.
//
// A change that makes a workflow issue other commands needs a flag here, with its scenario: an open run
// replays its history through the new code, and must be given the old commands. Each flag is recorded
// as a Temporal patch, so its id is stored format.

export const FLAG = {
  /**
   * In the first task of a segment whose arguments name no format, or format 1. A segment without it began under
   * release 1, and until it continues as new:
   * - the ids of its requests do not hold the run's scope, because people have been sent those ids;
   * - a reply's writes do not wait behind an approval, because its history may hold one that did not;
   * - every firing of a cron workflow has one scope, because the ids of its sub-agents come from that;
   * - sizes decide its commands with no `lacksRoom`, its pauses are `pausesBefore`, and a map stops for an item that waits.
   */
  format2: 'polder.format 2',

  /** A segment of format 1 continues as new with its ledger, and saves its state as format 2 does. */
  carriesLedger: 'polder.carriesLedger',

  /** A segment of format 1 has a worker read the entries of a sub-agent that did not report them. */
  readsChild: (call: string): string => `polder.readsChild ${call}`,

  /**
   * In this workflow task the run has noticed that it was reset or retried. Only the run id tells, and after a reset
   * that is the new one even in the part that is replayed, so a replay notices wherever it finds the patch.
   */
  wentBack: (historyLength: number): string => `polder.wentBack ${historyLength}`,

  /** The segment was reset to its start, and asks a worker whether that was a migration before it runs any node. */
  takesOver: 'polder.takesOver',

  /** In this workflow task a node is not entered until the past has been read, which may hold a person's edits for it. */
  awaitsEdits: (historyLength: number): string => `polder.awaitsEdits ${historyLength}`,

  /**
   * A deploy has reworded an open question, and it takes an answer under the id that it was asked by. The patch holds
   * the id of the new words, so an answer that came before the deploy does not pass to them in a replay.
   */
  answersReworded: (request: string): string => `polder.answersReworded ${request}`,

  /** A model's call is refused, because an earlier one is in doubt. Release 1 ran it, and its history says so. */
  refuses: (call: string): string => `polder.refuses ${call}`,

  /** A tool has a `verify`, or an `undo`. Adding one is the usual fix for a run that waits on it, and must not block that run. */
  verifies: (call: string): string => `polder.verifies ${call}`,
  undoes: (call: string): string => `polder.undoes ${call}`,

  /** A sub-agent signals its parent. Release 1 never did, and a deploy may change which tools it is done for. */
  asksParent: (call: string): string => `polder.asksParent ${call}`,
  tellsParent: (change: number): string => `polder.tellsParent ${change}`,

  /**
   * A node sleeps, and a deploy renames it. A replay compares no name of a timer or a wait, so the run
   * would wake in a node that it never entered. The patch holds the name, and blocks the run instead.
   */
  waitsAt: (node: string): string => `polder.wait ${node.toWellFormed()}`,

  /**
   * Pure nodes have computed for so long that the deadlock detector is near, and the run pauses before
   * this visit. Only the real clock knows that, so a replay pauses wherever it finds the patch.
   */
  pausesBefore: (visit: string): string => `polder.pause ${visit}`,
  /**
   * The same in format 2, where the place has no name that an edit could change: it is the segment's pause of this
   * number, after this many calls and waits. The count of nodes since the last of those follows.
   */
  pausesAfter: (pause: number, calls: number): string => `polder.pause ${pause} ${calls} `,

  /** A command did not fit its task, or the journal its command. An edited prompt or a new `emit` changes the sizes. */
  lacksRoom: (question: number): string => `polder.lacksRoom ${question}`,
  /** From its memo of this number on, a segment follows each with a small one for listings. It rests on sizes too. */
  replacesMemos: (memo: number): string => `polder.replacesMemos ${memo}`,
  /** The state is saved in this many chunks. And it is saved again, because a deploy changed it halfway through. */
  savesChunks: (round: number, chunks: number): string => `polder.savesChunks ${round} ${chunks}`,
  savesAgain: (round: number): string => `polder.savesAgain ${round}`,

  /** A call waits for those in flight, which may use up the budget, and then goes on. Prompts and budgets get edited. */
  awaitsBudget: (claim: number): string => `polder.awaitsBudget ${claim}`,
  hasBudget: (turn: number): string => `polder.hasBudget ${turn}`,
  /** The segment has a budget of tokens or cost, so a cancel waits to hear what a model call has used. */
  countsCancelled: 'polder.countsCancelled',
  /** A sub-agent has used up its own budget, and its parent may catch that. In release 1 it ended both. */
  ownBudget: (call: string): string => `polder.ownBudget ${call}`,

  /**
   * A node makes up for a bad reply or a prompt that is too long, where release 1 took the reply or failed. What
   * counts as either may rest on sizes and on the tools on offer, which a deploy changes.
   */
  recovers: (question: string): string => `polder.recovers ${question}`,
  /** A structured reply has prose beside its JSON, and all its values are weighed. Release 1 took one by its position. */
  weighsJson: (question: string): string => `polder.weighsJson ${question}`,

  /** A model called a tool that this worker's code does not offer. A deploy may add it. */
  lacksTool: (call: string): string => `polder.lacksTool ${call}`,
  /** A `once` call reached a worker without its tool, and is scheduled again. Release 1 gave up. */
  awaitsTool: (call: string): string => `polder.awaitsTool ${call}`,
  /** A prompt that changed under its call is sent again, past the five times of release 1. */
  sendsAgain: (call: string, round: number): string => `polder.sendsAgain ${call} ${round}`,
  /** An event does not fit its topic's schema, which a deploy may change. */
  setsAside: (call: string): string => `polder.setsAside ${call}`,
  /** A run that waits for an event has been reset, and asks again: the mailbox woke the run that was left behind. */
  asksAgain: (call: string, historyLength: number): string => `polder.asksAgain ${call} ${historyLength}`,
  /** The `polder.overran` signal was meant for this segment, which only its run id tells. */
  overran: 'polder.overran',
} as const;
