import { decodeValue } from '../core/values.js';

/** A value that a client sent. Any Temporal client may have, so what only looks like a stored form is shown as it came. */
export function sentValue(stored: unknown): unknown {
  try {
    return decodeValue(stored);
  } catch {
    return stored;
  }
}
