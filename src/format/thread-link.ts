// How a run in the sandbox, the thread around it and the worker speak of what the run cannot report itself.

/** `Symbol.for` this names a run's `GuardedRun` on the SDK's activator. Only a bundle with agents holds the text. */
export const GUARDED_RUN = 'polder.guardedRun';

/** What the workflow thread may ask of a run. Each works while the run's own code is stopped. */
export interface GuardedRun {
  /** A promise was rejected, and nothing awaited it. */
  leftRejected(reason: unknown): void;
  /**
   * The run's code was cut off for computing too long. Gives the error for its task, and whether to end the run with
   * that, since it had been told to stop already.
   */
  cutOff(isItsFault: boolean): { error: Error; isFinal: boolean };
}

/** The argument of the `polder.overran` signal. A reset re-applies signals, so it names its segment. */
export interface Overran {
  node: string;
  runId: string;
}

/** A failed task records nothing. So a run has its worker signal it, which does get into its history. */
export type SignalSinks = {
  polderSignals: { overran(node: string): void; retry(afterMs: number): void };
};
