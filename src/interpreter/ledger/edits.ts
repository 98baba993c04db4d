// The values that a person has set with `resume`, until the run enters the visits that they are for.
import type { StorageEdit } from '../../format/repairs.js';
import { storeName, type StorageAccess } from '../storage.js';

export class PendingEdits {
  constructor(private edits: readonly StorageEdit[] = []) {}

  /** Undefined if there are none. */
  save(): StorageEdit[] | undefined {
    return this.edits.length > 0 ? [...this.edits] : undefined;
  }

  /** As the sub-agent at this visit names them. Undefined if there are none. */
  below(visit: string): StorageEdit[] | undefined {
    const inside = this.edits.filter((edit) => edit.visit.startsWith(`${visit}/`));
    return inside.length > 0
      ? inside.map((edit) => ({ ...edit, visit: edit.visit.slice(visit.length + 1) }))
      : undefined;
  }

  /** Stores those of a visit that is being entered. No contract binds a person. */
  apply(visit: string, storage: StorageAccess): void {
    if (this.edits.length === 0) return;
    for (const edit of this.edits)
      if (edit.visit === visit) storage.store.put(storeName(storage, { name: edit.key }), edit.value);
    this.edits = this.edits.filter((edit) => edit.visit !== visit);
  }
}
