// The storage keys of an agent, for whoever must check a value that no node is reading.
import type { AgentDefinition } from './agent-definition.js';
import { contractOf } from './data-flow/declared.js';
import { keyDefinition, type AnyKey, type KeyDefinition } from './storage-key.js';
import { everyNode } from './walk.js';

/** By name. Those that its graphs name come before others of that name that its files have made. */
export function storageKeysOf({ strategy, seeded = [], declaredKeys }: AgentDefinition): Map<string, KeyDefinition> {
  const named = [...everyNode(strategy).keys()].flatMap((node) => [
    ...(Object.values(contractOf(node) ?? {}) as (AnyKey[] | undefined)[]).flatMap((keys) => keys ?? []),
    ...(node.definition.kind === 'graph' ? (node.definition.options.locals ?? []) : []),
  ]);
  const keys = new Map(declaredKeys);
  // A template names a key without its schema.
  for (const key of [...named, ...seeded].map(keyDefinition))
    if (key.schema || !keys.has(key.name)) keys.set(key.name, key);
  return keys;
}
