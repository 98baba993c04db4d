import type { Json } from '../core/json.js';
import type { SavedWrites } from '../format/state.js';

/** Starts the names of node state and of local keys, which share the store so that they fork with it. */
export const PRIVATE_PREFIX = '$polder/';

/** Values by name, in stored form. They are never changed in place, so forks share them. */
export class Store {
  private readonly written = new Set<string>();

  constructor(private readonly values: Map<string, Json> = new Map()) {}

  get(name: string): Json | undefined {
    return this.values.get(name);
  }

  /** No value removes the name. */
  put(name: string, value?: Json): void {
    this.written.add(name);
    if (value === undefined) this.values.delete(name);
    else this.values.set(name, value);
  }

  /** Removes a name that nothing can read again, and keeps no note of it. */
  forget(name: string): void {
    this.written.delete(name);
    this.values.delete(name);
  }

  fork(): Store {
    return new Store(new Map(this.values));
  }

  /** What has been written or removed since the fork. */
  writes(): SavedWrites {
    return [...this.written].map((name) => {
      const value = this.values.get(name);
      return value === undefined ? [name] : [name, value];
    });
  }

  apply(writes: SavedWrites): void {
    for (const [name, value] of writes) this.put(name, value);
  }

  save(): SavedWrites {
    return [...this.values];
  }

  /** Goes back to what `save` gave. */
  rewind(saved: SavedWrites): void {
    const before = new Map(saved.map(([name, value]) => [name, value]));
    for (const name of new Set([...this.values.keys(), ...before.keys()])) {
      if (this.values.get(name) !== before.get(name)) this.put(name, before.get(name));
    }
  }

  /** The values that keys outside any subgraph can reach. */
  shared(): Record<string, Json> {
    return Object.fromEntries([...this.values].filter(([name]) => !name.startsWith(PRIVATE_PREFIX)));
  }
}
