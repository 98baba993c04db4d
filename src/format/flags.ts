// Every place where a workflow's commands depend on what its history recorded.
//
// A change that makes a workflow issue other commands needs a flag here, with its scenario: an open run
// replays its history through the new code, and must be given the old commands. Each flag is recorded
// as a Temporal patch, so its id is stored format.

export const FLAG = {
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
