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
   * - every firing of a cron workflow has one scope, because the ids of its sub-agents come from that.
   */
  format2: 'polder.format 2',

  /** A segment of format 1 continues as new with its ledger. The ledger's size decides how many chunks are written. */
  carriesLedger: 'polder.carriesLedger',

  /** A segment of format 1 has a worker read the entries of a sub-agent that did not report them. */
  readsChild: (call: string): string => `polder.readsChild ${call}`,

  /**
   * In this workflow task the run has noticed that it was reset or retried. Only the run id tells, and after a reset
   * that is the new one even in the part that is replayed, so a replay notices wherever it finds the patch.
   */
  wentBack: (historyLength: number): string => `polder.wentBack ${historyLength}`,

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
  waitsAt: (node: string): string => `polder.wait ${node}`,

  /**
   * Pure nodes have computed for so long that the deadlock detector is near, and the run pauses before
   * this visit. Only the real clock knows that, so a replay pauses wherever it finds the patch.
   */
  pausesBefore: (visit: string): string => `polder.pause ${visit}`,
} as const;
