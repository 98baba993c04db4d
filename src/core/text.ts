// Values as text, for models and for people.
import { bytesToHex } from '@noble/hashes/utils';
import { closest, distance } from 'fastest-levenshtein';
import { failed, type Result } from './failure.js';
import { jsonBytes } from './json.js';

function readable(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object') return value;
  switch (Object.prototype.toString.call(value)) {
    case '[object Map]': {
      const entries = [...(value as Map<unknown, unknown>)];
      return entries.every(([key]) => typeof key === 'string') ? Object.fromEntries(entries) : entries;
    }
    case '[object Set]':
      return [...(value as Set<unknown>)];
    case '[object Uint8Array]':
      return bytesToHex(Uint8Array.from(value as Uint8Array));
    default:
      return value;
  }
}

/** Untagged JSON of any storable value: a Map becomes an object, a Set an array, a bigint a string. */
export function toJsonText(value: unknown, indent?: number): string {
  return JSON.stringify(value ?? null, readable, indent);
}

/** A string as it is, and anything else as JSON. */
export function toText(value: unknown): string {
  return typeof value === 'string' ? value : toJsonText(value);
}

/** The same, with the JSON laid out over several lines. */
export function toIndentedText(value: unknown): string {
  return typeof value === 'string' ? value : toJsonText(value, 2);
}

/** At most `length` characters, never ending in half of a surrogate pair. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, Math.max(0, length - 1)).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** A value quoted briefly in a message. */
export function preview(value: unknown): string {
  return value === undefined ? 'undefined' : shorten(toJsonText(value), 300);
}

/** ` Did you mean "x"?` when one of the names is near enough, and otherwise nothing. */
export function suggestion(wrong: string, names: readonly string[]): string {
  if (names.length === 0) return '';
  const nearest = closest(wrong, names);
  return distance(wrong, nearest) <= Math.max(2, wrong.length / 3) ? ` Did you mean "${nearest}"?` : '';
}

/** A size as people write it. */
export function formatBytes(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** The value, or a `PayloadTooLarge` if its JSON has more bytes than the limit. */
export function withinSize<T>(value: T, limit: number, what: string, remedy: string): Result<T> {
  const bytes = jsonBytes(value);
  if (bytes <= limit) return { ok: true, value };
  return failed(
    'PayloadTooLarge',
    `${what} is ${formatBytes(bytes)}, and the limit is ${formatBytes(limit)}. ${remedy}`,
  );
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Temporal UI renders summaries and details as Markdown. */
export function asUiText(text: string): string {
  return shorten(text, 160)
    .toWellFormed()
    .replace(/\s/g, ' ')
    .replace(/[\\`*[\]<>&~!|]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');
}
