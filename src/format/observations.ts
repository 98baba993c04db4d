// What the workflow sandbox hands out during a replay.
import type { Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { encodePayload } from '../core/values.js';
import type { ModelRequestRef } from './calls.js';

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

/** An edge may hand a node what cannot be stored, and looking on must not fail the run. */
export function observedValue(value: unknown): Json {
  try {
    return encodePayload(value, 'The value');
  } catch {
    return '(a value that cannot be stored)';
  }
}
