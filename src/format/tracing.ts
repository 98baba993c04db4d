// What a traced run tells its worker, its activities and its successors.
import type { Failure } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { RunUsage } from '../core/usage.js';

/** Its value is a `SpanRef`, or on continue-as-new a `CarriedTrace`. Stored format. */
export const TRACE_HEADER = 'polder-trace';

export interface SpanRef {
  traceId: string;
  spanId: string;
  /** Set when the trace began outside Polder, which has then decided. */
  sampled?: boolean;
}

export interface CarriedTrace {
  traceId: string;
  parent?: SpanRef;
  /** Span ids derive from it: the id of the first run, or of the latest that a resume made. */
  execution: string;
  startedAt: number;
  /** The visits that have begun and not ended, and when they began. */
  open: [visit: string, startedAt: number][];
}

/** The start or, with `end`, the end of a run or of a node's visit. */
export interface Milestone {
  span: SpanRef;
  parent?: SpanRef;
  /** Absent for the run itself. */
  visit?: string;
  startedAt: number;
  input?: Json;
  end?: { at: number; error?: Failure; output?: Json; usage?: RunUsage };
}

export type TraceSinks = { polderTrace: { report(milestone: Milestone): void } };
