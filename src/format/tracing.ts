// What a traced run tells its worker, its activities and its successors.
import type { Failure, Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { RunUsage } from '../core/usage.js';
import type { ModelRequestRef } from './calls.js';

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

// What the workflow sandbox hands out during a replay.

export const REPLAY_SINK = 'polderReplay';

interface Site {
  id: string;
  node: string;
  key: string;
}

export type Observation =
  | { type: 'nodeStarted'; visit: string; input: Json }
  | { type: 'nodeEnded'; visit: string; outcome: Result<Json>; storage?: Record<string, Json> }
  | { type: 'model'; site: Site; model: string; request: ModelRequestRef }
  | { type: 'tool'; site: Site; tool: string; args: Json }
  /** Those of the SDK's core. */
  | { type: 'commands'; commands: unknown[] };
