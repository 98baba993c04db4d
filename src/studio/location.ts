// The address of a view is in the URL's fragment, so the page works under any prefix and from a file.
import { useMemo, useSyncExternalStore } from 'react';

export type Query = Record<string, string | undefined>;

/** `#/runs/invoice-17?tab=ledger` is the path `['runs', 'invoice-17']` and the query `{ tab: 'ledger' }`. */
export interface Place {
  path: string[];
  query: Query;
}

function queryText(query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

function pathText(path: readonly string[]): string {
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

/** Browsers ignore or refuse a page that changes its address many times a second, as a held key would. */
const WRITE_AFTER_MS = 150;

/** The fragment of the view that is shown, while the address has yet to follow. */
let unwritten: { fragment: string; timer: ReturnType<typeof setTimeout> } | undefined;
const listeners = new Set<() => void>();

function currentFragment(): string {
  return unwritten?.fragment ?? location.hash;
}

function show(fragment: string | undefined): void {
  clearTimeout(unwritten?.timer);
  unwritten = fragment === undefined ? undefined : { fragment, timer: setTimeout(write, WRITE_AFTER_MS) };
  for (const notify of listeners) notify();
}

function write(): void {
  history.replaceState(null, '', currentFragment());
  unwritten = undefined;
}

// Unlike `hashchange`, this also follows a link to the fragment that the address still has.
addEventListener('popstate', () => show(undefined));

function onChange(notify: () => void): () => void {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export function usePlace(): Place {
  const fragment = useSyncExternalStore(onChange, currentFragment);
  return useMemo(() => placeOf(fragment), [fragment]);
}

/** A link to this view, with other values in its query. */
export function linkWith(changes: Query): string {
  const { path, query } = placeOf(currentFragment());
  return linkTo(path, { ...query, ...changes });
}

/** Leaves no entry in the browser's history, so that Back does not undo a filter or a step at a time. */
export function changeQuery(changes: Query): void {
  show(linkWith(changes));
}
