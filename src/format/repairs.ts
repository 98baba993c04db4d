// What a person changes by hand when they resume a run. Stored format.
import type { Json } from '../core/json.js';

/** Marks a value as a person's, and says whose. */
export interface Supplier {
  by?: string;
}

/** A value that is stored under a key when the run enters a visit. A sub-agent's visits go on from the one that ran it. */
export interface StorageEdit extends Supplier {
  visit: string;
  key: string;
  value: Json;
}

/** What a call gets in the place of running: a tool's result, or a model's reply. */
export interface SuppliedResult extends Supplier {
  /** The call's key, which for a write is its entry's id. */
  key: string;
  /** As clients show them. */
  call: string;
  node: string;
  /** Absent for a model call. */
  tool?: string;
  value: Json;
}

export interface Repairs {
  /** All that hold, those of earlier resumes included. */
  edits: StorageEdit[];
  /** Those of this resume. One for a write settles its entry as done. */
  results: SuppliedResult[];
}
