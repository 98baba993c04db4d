// Other systems refuse half of a surrogate pair, even as a JSON escape.
import { isPlain } from './depth.js';

function mended(value: object): unknown {
  if (Array.isArray(value)) return value.map(wellFormed);
  if (isPlain(value))
    return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.toWellFormed(), wellFormed(field)]));
  switch (Object.prototype.toString.call(value)) {
    case '[object Map]':
      return new Map(wellFormed([...(value as Map<unknown, unknown>)]));
    case '[object Set]':
      return new Set(wellFormed([...(value as Set<unknown>)]));
    default:
      return value;
  }
}

/** A copy of a storable value, with U+FFFD for each lone surrogate in its strings and keys. */
export function wellFormed<T>(value: T): T {
  if (typeof value === 'string') return value.toWellFormed() as T;
  return typeof value === 'object' && value !== null ? (mended(value) as T) : value;
}
