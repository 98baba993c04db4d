import type { Schema, ValueMigration } from '../core/schema.js';

/** A key of any value type. */
export interface AnyKey {
  readonly name: string;
  readonly '~value': unknown;
}

/** The name and type of a stored value. Keys with one name are the same key. */
export interface StorageKey<in out T> extends AnyKey {
  readonly '~value': (value: T) => T;
}

/** Combines what two branches wrote. `base` is the value before the fork. */
export type Reducer<T> = (merged: T, next: T, base: T | undefined) => T;

export interface KeyDefinition {
  readonly name: string;
  readonly schema?: Schema;
  readonly reducer?: Reducer<unknown>;
  readonly migrate?: ValueMigration<unknown>;
}

/** The latest key of each name. */
const declared = new Map<string, KeyDefinition>();

/** A typed key. A schema, where given, is checked on every read and write. */
export function createStorageKey<T>(name: string, schema?: Schema<T>): StorageKey<T>;
/** The same. `polder migrate` gives `migrate` a carried value that the schema refuses. */
export function createStorageKey<T>(
  name: string,
  schema: Schema<T>,
  options: { migrate: ValueMigration<NoInfer<T>> },
): StorageKey<T>;
export function createStorageKey(
  name: string,
  schema?: Schema,
  options?: { migrate: ValueMigration<unknown> },
): unknown {
  const key: KeyDefinition = { name, ...(schema && { schema }), ...(options && { migrate: options.migrate }) };
  declared.set(name, key);
  return key;
}

/** The keys that have been made so far. A node without a contract names its keys nowhere else. */
export function declaredKeys(): ReadonlyMap<string, KeyDefinition> {
  return new Map(declared);
}

/** For `keep`: the key, with the way to combine the writes of several branches, in their order. */
export function withReducer<T>(key: StorageKey<T>, reducer: Reducer<T>): StorageKey<T> {
  return { ...key, reducer } as StorageKey<T>;
}

export function keyDefinition(key: AnyKey): KeyDefinition {
  return key;
}
