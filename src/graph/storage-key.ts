import type { Schema } from '../core/schema.js';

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
}

/** A typed key. A schema, where given, is checked on every read and write. */
export function createStorageKey<T>(name: string, schema?: Schema<T>): StorageKey<T> {
  return (schema ? { name, schema } : { name }) as unknown as StorageKey<T>;
}

/** For `keep`: the key, with the way to combine the writes of several branches, in their order. */
export function withReducer<T>(key: StorageKey<T>, reducer: Reducer<T>): StorageKey<T> {
  return { ...key, reducer } as StorageKey<T>;
}

export function keyDefinition(key: AnyKey): KeyDefinition {
  return key;
}
