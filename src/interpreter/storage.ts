import { AgentError, unwrap } from '../core/failure.js';
import type { Json, JsonObject } from '../core/json.js';
import { validateNow } from '../core/schema.js';
import { suggestion } from '../core/text.js';
import { decodeValue, encodeValue } from '../core/values.js';
import type { Storage } from '../graph/context.js';
import { keyDefinition, type AnyKey, type StorageKey } from '../graph/storage-key.js';
import { checkAccess, type Access, type ContractGuard } from './contracts.js';
import type { Store } from './store.js';

export interface StorageAccess {
  readonly store: Store;
  /** The store's names for the keys that are local to the enclosing graphs. */
  readonly locals: ReadonlyMap<string, string>;
  readonly guards: readonly ContractGuard[];
}

export function storeName({ locals }: StorageAccess, key: { name: string }): string {
  return locals.get(key.name) ?? key.name;
}

function checked<T>(key: AnyKey, value: T): T {
  const { schema, name } = keyDefinition(key);
  if (schema)
    unwrap(validateNow(schema, value, 'InvalidStorageValue', `The value of key "${name}" does not fit its schema`));
  return value;
}

/** A store as a node sees it: typed, copied in and out, and bound by contracts. */
export class StorageView implements Storage {
  constructor(private readonly access: StorageAccess) {}

  private nameFor(access: Access, key: { name: string }): string {
    if (!this.access.locals.has(key.name)) checkAccess(this.access.guards, access, key.name);
    return storeName(this.access, key);
  }

  private stored(key: { name: string }): Json | undefined {
    return this.access.store.get(this.nameFor('read', key));
  }

  set<T>(key: StorageKey<T>, value: T): void {
    this.access.store.put(
      this.nameFor('write', key),
      encodeValue(checked(key, value), `The value of key "${key.name}"`),
    );
  }

  get<T>(key: StorageKey<T>): T | undefined {
    const stored = this.stored(key);
    return stored === undefined ? undefined : checked(key, decodeValue(stored) as T);
  }

  getValue<T>(key: StorageKey<T>): T {
    if (this.has(key)) return this.get(key) as T;
    this.nameFor('require', key);
    const hint = suggestion(key.name, Object.keys(this.access.store.shared()));
    throw new AgentError(
      'MissingStorageValue',
      `Nothing is stored under "${key.name}".${hint} Write it on every path to this node, or read it with get().`,
    );
  }

  has<T>(key: StorageKey<T>): boolean {
    return this.stored(key) !== undefined;
  }

  remove<T>(key: StorageKey<T>): T | undefined {
    const name = this.nameFor('remove', key);
    const old = decodeValue(this.access.store.get(name)) as T | undefined;
    this.access.store.put(name);
    return old;
  }

  clear(): void {
    for (const name of Object.keys(this.access.store.shared())) {
      checkAccess(this.access.guards, 'remove', name);
      this.access.store.put(name);
    }
  }

  copy(): Storage {
    return new StorageView({ ...this.access, store: this.access.store.fork() });
  }

  putAll(other: Storage): void {
    this.putAllSerialized(other.toSerializedMap());
  }

  toSerializedMap(): JsonObject {
    const values = this.access.store.shared();
    for (const name of Object.keys(values)) checkAccess(this.access.guards, 'read', name);
    return JSON.parse(JSON.stringify(values)) as JsonObject;
  }

  putAllSerialized(values: JsonObject): void {
    for (const [name, stored] of Object.entries(values)) {
      this.access.store.put(
        this.nameFor('write', { name }),
        encodeValue(decodeValue(stored), `The value of key "${name}"`),
      );
    }
  }
}
