// What the workflow sandbox hands out during a replay.
import type { Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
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
