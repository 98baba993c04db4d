// What a replay gives.
import type { Failure } from '../../core/failure.js';

/** Something that the code now does differently, and that Temporal would accept. */
export interface ReplayChange {
  kind: 'prompt' | 'arguments' | 'path' | 'output' | 'failure';
  node?: string;
  /** Lines that were recorded start with `-`, and those of the code now with `+`. */
  diff: string;
  /** How many calls have this same difference. */
  count: number;
}

/** The first point at which the code cannot follow the history. */
export interface Divergence {
  node?: string;
  recorded: string;
  now: string;
}

/** One visit to a node, as the code ran it in the replay. */
export interface ReplayStep {
  /** The visit's id. */
  id: string;
  node: string;
  input?: unknown;
  output?: unknown;
  error?: Failure;
  /** After the node. */
  storage?: Record<string, unknown>;
}

/** How the code compares with a recorded run. */
export interface ReplayReport {
  id: string;
  agent: string;
  /**
   * `same`: the code does what was recorded, a failure included. `changed`: it makes the same calls with other
   * prompts or arguments, or ends otherwise. `diverged`: it makes other calls. `fixed`: the failure is gone.
   */
  verdict: 'same' | 'changed' | 'diverged' | 'fixed';
  /** The failure with which the run ended. */
  recordedError?: Failure;
  /** The failure with which the code ends now. */
  error?: Failure & { stack?: string };
  changes: ReplayChange[];
  divergence?: Divergence;
  /** What the code does in the place of failing. */
  next?: string;
  steps: ReplayStep[];
}
