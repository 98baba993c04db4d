// The address of a view is in the URL's fragment, so the page works under any prefix and from a file.
import { useMemo, useSyncExternalStore } from 'react';

export type Query = Record<string, string | undefined>;

/** `#/runs/invoice-17?tab=ledger` is the path `['runs', 'invoice-17']` and the query `{ tab: 'ledger' }`. */
export interface Place {
  path: string[];
  query: Query;
}

export function queryText(query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

export function pathText(path: readonly string[]): string {
  return path.map((part) => encodeURIComponent(part.toWellFormed())).join('/');
}

export function linkTo(path: readonly string[], query: Query = {}): string {
  return `#/${pathText(path)}${queryText(query)}`;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    // Someone has typed a percent sign into the address.
    return part;
  }
}

function placeOf(fragment: string): Place {
  const [, path = '', query = ''] = /^#\/([^?]*)\??(.*)$/.exec(fragment) ?? [];
  return { path: path.split('/').filter(Boolean).map(decoded), query: Object.fromEntries(new URLSearchParams(query)) };
}

function onChange(notify: () => void): () => void {
  addEventListener('hashchange', notify);
  return () => removeEventListener('hashchange', notify);
}

export function usePlace(): Place {
  const fragment = useSyncExternalStore(onChange, () => location.hash);
  return useMemo(() => placeOf(fragment), [fragment]);
}

/** A link to this view, with other values in its query. */
export function linkWith(changes: Query): string {
  const { path, query } = placeOf(location.hash);
  return linkTo(path, { ...query, ...changes });
}

/** Leaves no entry in the browser's history, so that Back does not undo a filter or a step at a time. */
export function changeQuery(changes: Query): void {
  history.replaceState(null, '', linkWith(changes));
  dispatchEvent(new HashChangeEvent('hashchange'));
}
