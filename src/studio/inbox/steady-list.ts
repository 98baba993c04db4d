import { useState } from 'react';

export interface Listed<T> {
  key: string;
  item: T;
  /** The server no longer lists it. Unless it lists all, that does not mean that the item is done with. */
  isGone: boolean;
}

function merged<T>(before: readonly Listed<T>[], items: readonly T[], keyOf: (item: T) => string): Listed<T>[] {
  const all = new Map(before.map((listed) => [listed.key, { ...listed, isGone: true }]));
  for (const item of items) all.set(keyOf(item), { key: keyOf(item), item, isGone: false });
  return [...all.values()];
}

/**
 * A live list in which nothing moves: new items come last, and those that go keep their place. Otherwise another request
 * could slide under a finger that is about to approve.
 */
export function useSteadyList<T>(items: readonly T[], keyOf: (item: T) => string): Listed<T>[] {
  const [state, setState] = useState(() => ({ items, list: merged([], items, keyOf) }));
  if (state.items !== items) setState({ items, list: merged(state.list, items, keyOf) });
  return state.list;
}
