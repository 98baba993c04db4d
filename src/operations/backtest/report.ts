// What a back-test found. It holds all that is needed to show it, with no server and no app.
import type { Failure } from '../../core/failure.js';
import type { UsageTotal } from '../../core/usage.js';

/** A call of an `idempotent` or `once` tool. */
export interface BacktestWrite {
  tool: string;
  args: unknown;
}

/** A call of a model or a tool, a saga's `undo`, or an event that was published. */
export interface BacktestCall {
  kind: 'model' | 'read' | 'write' | 'undo' | 'publish';
  /** A sub-agent's nodes go on from the node that ran it. */
  node: string;
  /** The model, the tool or the topic. */
  name: string;
  args?: unknown;
  /** For a model, its text and the calls that it asks for. A report cuts a long one, and has none for an untouched run's reads. */
  result?: unknown;
  error?: Failure;
  /** `simulated`: the result is that of another call, or the test's. `none`: the case ended here. */
  source: 'recorded' | 'live' | 'simulated' | 'none';
}

/** An approval or a question that a person was given, or would be. */
export interface BacktestRequest {
  kind: 'approval' | 'question';
  node: string;
  tool?: string;
  args?: unknown;
  question?: string;
  /** What the person did. Absent if nobody answered. */
  action?: 'approve' | 'answer' | 'deny' | 'abort';
  /** Among a case's changes: it was made then, and is not now. */
  dropped?: true;
}

/** One side of a case. */
export interface BacktestRun<Out = unknown> {
  /** `waiting`: it is open, was terminated, or has put a new request to a person. */
  ending: 'completed' | 'failed' | 'cancelled' | 'waiting' | 'offRecord';
  output?: Out;
  error?: Failure;
  /** The paths of the nodes entered, with a sub-agent's after the node that ran it. */
  path: string[];
  /** In the order in which they began. */
  calls: BacktestCall[];
  writes: BacktestWrite[];
  requests: BacktestRequest[];
  /** What `ctx.reply` said. */
  replies: string[];
  /** What the run uses, whether or not the back-test had to pay for it. */
  usage: UsageTotal;
}

/** A write, an undo (as `tool.undo`) or a published event (as `publish topic`) that differs. A side is absent where it has none. */
export interface WriteChange {
  tool: string;
  node: string;
  before?: { args: unknown };
  after?: { args: unknown };
  /** The call would first need an approval that nobody has given, so it is not among the writes. */
  needsApproval?: true;
  /** The call is as it was, but now comes before a call of this tool that it followed. */
  overtakes?: string;
}

/** `offRecord`: it came to a call that the record has no answer to. `failed`: the code fails where it did not, or cannot take the case. */
export type CaseStatus = 'same' | 'changed' | 'offRecord' | 'failed';

export interface BacktestCase {
  id: string;
  agent: string;
  status: CaseStatus;
  /** Why it is off the record, or has failed. */
  reason?: string;
  input?: unknown;
  expected?: unknown;
  writes: { before: BacktestWrite[]; after: BacktestWrite[] };
  changes: {
    writes: WriteChange[];
    /** The ending, the output or the replies. */
    output: boolean;
    path: boolean;
    /** Those that nobody was given before, and those that nobody is given now. */
    requests: BacktestRequest[];
  };
  /** Some of its results are simulated, so what follows them is less certain. */
  simulated: boolean;
  /** Absent for a case with no history and no baseline. */
  before?: BacktestRun;
  /** Its worst trial that changes a write, or else its worst. Absent if the case could not be started. */
  after?: BacktestRun;
  /** The status of each trial. A case that asks no model has one. */
  trials: CaseStatus[];
  /** By scorer, from 0 to 1. `after` is the mean of the trials. */
  scores: Record<string, { before?: number; after: number }>;
  /** What limits the case, in sentences. */
  notes: string[];
}

/** Means over the cases, and a 95% interval for `difference`. It is absent where one case is all there is to go by. */
export interface Difference {
  cases: number;
  before: number;
  after: number;
  difference: number;
  interval?: [low: number, high: number];
}

export type Verdict = 'noWorse' | 'worse' | 'tooFewCases';

export interface BacktestScore extends Difference {
  verdict: Verdict;
}

export interface BacktestReport {
  cases: BacktestCase[];
  /** The live model calls that this back-test made, those of judges included. */
  modelCalls: number;
  /** By scorer, or else `sameWrites` and `asExpected`. A case with no before counts as having scored 1. */
  scores: Record<string, BacktestScore>;
  /** `worse` if any score is, and otherwise `tooFewCases` if any is. */
  gate: { verdict: Verdict; margin: number };
  counts: Record<CaseStatus | 'unreadable' | 'notRun', number>;
  /** For a run, over the cases that have both sides, and that nothing stopped early. `cost` needs prices. */
  usage: { tokens?: Difference; cost?: Difference };
  /** What the live calls used. `kept`: the replies that an earlier back-test had paid for. */
  spent: UsageTotal & { kept: number };
  /** The files, lines and runs that gave no case. */
  unreadable: { source: string; error: Failure }[];
  /** Why some cases were not run. The same command goes on with them. */
  stopped?: 'spendCap' | 'interrupted';
  /** For a dry run, which runs only the cases that need no model. The others are `notRun`. */
  estimate?: UsageTotal & { cases: number };
}
