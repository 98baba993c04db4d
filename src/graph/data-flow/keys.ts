// Sets of storage keys, so that one walk of a graph can follow all keys at once.
import type { GraphNode } from '../node.js';
import type { AnyKey } from '../storage-key.js';
import { childrenOf, postOrder } from '../walk.js';
import { contractOf, keysWrittenBy } from './declared.js';

/** A set of keys, with one bit for each. */
export type Keys = bigint;

export const NO_KEYS: Keys = 0n;
export const ALL_KEYS: Keys = -1n;

export const overlap = (one: Keys, other: Keys): boolean => (one & other) !== NO_KEYS;

export const union = (sets: readonly Keys[]): Keys => sets.reduce((all, keys) => all | keys, NO_KEYS);

/** The keys that are followed through the graphs under one root. */
export class KeyIndex {
  private readonly bits: ReadonlyMap<string, Keys>;
  private readonly changes = new Map<GraphNode, Keys>();

  constructor(root: GraphNode, followed: readonly AnyKey[]) {
    const names = [...new Set(followed.map(({ name }) => name))];
    this.bits = new Map(names.map((name, index) => [name, 1n << BigInt(index)]));
    // Only a graph that contains itself learns more in a second round.
    const innermostFirst = postOrder([root.core], (node) => childrenOf(node).map(({ core }) => core));
    for (let settled = false; !settled;) {
      settled = true;
      for (const node of innermostFirst) {
        const keys = this.declaredIn(node) & this.letOutBy(node);
        settled &&= keys === this.changedBy(node);
        this.changes.set(node, keys);
      }
    }
  }

  /** Those of a list that are followed. */
  of(keys: readonly (Pick<AnyKey, 'name'> | undefined)[] = []): Keys {
    return union(keys.map((key) => (key && this.bits.get(key.name)) ?? NO_KEYS));
  }

  /** The keys of which a write or a removal is declared in a node, and can leave it. */
  changedBy({ core }: GraphNode): Keys {
    return this.changes.get(core) ?? NO_KEYS;
  }

  private declaredIn(node: GraphNode): Keys {
    const inside = childrenOf(node).map((child) => this.changedBy(child));
    return this.of(keysWrittenBy(node)) | this.of(contractOf(node)?.removes) | union(inside);
  }

  private letOutBy({ definition }: GraphNode): Keys {
    if (definition.kind === 'graph') return ~this.of(definition.options.locals);
    return 'merge' in definition && 'keep' in definition.merge ? this.of(definition.merge.keep) : ALL_KEYS;
  }
}
