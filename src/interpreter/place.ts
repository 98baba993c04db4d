import type { UsageTotal } from '../core/usage.js';
import type { InnerAudience } from '../format/calls.js';
import type { GraphNode } from '../graph/node.js';
import type { Lane } from './lanes.js';
import type { Run } from './run.js';
import type { StateReader } from './saved-state.js';
import type { SessionState } from './session-state.js';
import type { StorageAccess } from './storage.js';
import type { Visit } from './visit.js';

/** The usage of one graph's visit, inside that of the graph around it. */
export interface Meter {
  total: UsageTotal;
  readonly outer?: Meter;
}

/** The surroundings in which a node runs. */
export interface Place extends StorageAccess {
  readonly run: Run;
  readonly session: SessionState;
  readonly iterations: { count: number };
  readonly meter: Meter;
  /** No function body and no pending branch lies between here and the root. */
  readonly portable: boolean;
  /** The slot of the innermost fork. */
  readonly lane?: Lane;
  /** Inside `ctx.shielded`, where no budget holds. */
  readonly shielded?: true;
  /** Inside a tool that a model has called, so the model can have its writes made again. */
  readonly byModel?: boolean;
  /** Absent where a model speaks to the user. */
  readonly audience?: InnerAudience;
}

/** The place of a node whose text is not its graph's answer. */
export function aside(place: Place): Place {
  return place.audience ? place : { ...place, audience: 'graph' };
}

/** The place, as an author has marked it. */
export function addressedTo(audience: 'user' | 'server' | 'inherit' | undefined, place: Place): Place {
  if (audience === 'user') return { ...place, audience: undefined };
  return audience === 'server' ? { ...place, audience } : place;
}

/** Runs a node, and gives its output or a promise of it. Whatever runs nodes inside a node is handed this. */
export type Enter = (node: GraphNode, input: unknown, visit: Visit, place: Place, saved?: StateReader) => unknown;

/** A place for a branch: it starts with the same values, and shares no change. */
export function forkPlace(place: Place): Place {
  return {
    ...place,
    store: place.store.fork(),
    session: place.session.fork(),
    iterations: { ...place.iterations },
    portable: false,
    audience: place.audience ?? 'graph',
  };
}
