// What `inspect` gives. Times are in milliseconds since 1970.
import type { Failure } from '../../core/failure.js';
import type { Usage, UsageTotal } from '../../core/usage.js';
import type { Wait } from '../../format/workflow.js';
import type { RunStanding } from '../../record/list-runs.js';
import type { RecordedRequest } from '../../record/model-requests.js';
import type { Repair } from './repairs.js';

/** One call to a model, a tool or a person. */
export interface CallReport {
  /** From 1, in the order of the report, sub-agents included. */
  number: number;
  id: string;
  kind: 'model' | 'tool' | 'question' | 'approval';
  /** The model or the tool. */
  name: string;
  node: string;
  status: 'pending' | 'ok' | 'failed' | 'cancelled';
  startedAt: number;
  endedAt?: number;
  attempts: number;
  /** Why the attempt before the last failed. */
  retriedAfter?: string;
  /** The outcome comes from before a resume, and was not paid for again. */
  reused?: true;
  /** A person gave this reply, or this result of a read, with `resume`. For a write, the ledger says who settled it. */
  supplied?: { by?: string };
  /** A tool's arguments, or the question. */
  input?: unknown;
  /** The reply, the tool's result or the decision. */
  output?: unknown;
  error?: Failure;
  usage?: Usage;
  /** Rebuilds a model call's whole request. */
  request?(): RecordedRequest;
}

/** One stay in one node. */
export interface VisitReport {
  id: string;
  name: string;
  path: string;
  /** Which visit to this node it is within the visit around it, from 1. */
  visit: number;
  /** Its index, if it is a branch of a `parallel` or `parallelMap`. */
  branch?: number;
  startedAt: number;
  endedAt: number;
  calls: CallReport[];
  children: VisitReport[];
  subAgent?: RunReport;
  /** Nodes passed after this one with no call between them, too many to be recorded. */
  skipped?: number;
  /** Replies to the user, and events that the node emitted. */
  emitted?: { name: string; data: unknown }[];
  error?: Failure;
  /** `attempt()` turned the error into a value. */
  caught?: true;
}

/** A reset, by `resume` or by Temporal's own tools. */
export interface ResumeReport {
  at: number;
  /** The Temporal runs that it left behind. */
  abandoned: string[];
  /** How the run had ended. */
  after?: Pick<Failure, 'code' | 'node'>;
  from?: string;
  /** What a person gave it. That includes the values which earlier resumes set, if they still hold. */
  repairs?: Repair[];
}

/** A run, read back from its histories. */
export interface RunReport {
  id: string;
  agent: string;
  status: RunStanding;
  /** Its Temporal runs, joined by continue-as-new. */
  runIds: string[];
  /** The start of the run is no longer kept, or is not in the file. */
  partial?: true;
  startedAt: number;
  endedAt?: number;
  caller?: unknown;
  labels?: Record<string, string>;
  input?: unknown;
  output?: unknown;
  error?: Failure;
  stack?: string;
  /** Why workers cannot move the run on, if they cannot. */
  blocked?: string;
  waiting: Wait[];
  usage: UsageTotal;
  resumes: ResumeReport[];
  /** Each time that `migrate` has moved it, with the Temporal run that this left behind. */
  migrations?: { at: number; by?: string; abandoned: string }[];
  /** The visit to the agent's strategy. */
  root?: VisitReport;
}

/** A visit and those inside it, in order. Sub-agents are not entered. */
export function visitsIn(visit: VisitReport | undefined): VisitReport[] {
  return visit ? [visit, ...visit.children.flatMap(visitsIn)] : [];
}

/** Every call, in the order of their numbers. */
export function callsIn({ root }: RunReport): CallReport[] {
  return visitsIn(root).flatMap(({ calls, subAgent }) => [...calls, ...(subAgent ? callsIn(subAgent) : [])]);
}
