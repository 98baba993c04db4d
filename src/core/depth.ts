// How deeply a value may be nested. Schemas, JSON.stringify and Polder's own code all recurse into it.
import { failed, type Failure } from './failure.js';

/** For what enters or leaves a run, or meets a schema. A recursive zod schema can overflow the stack at 700. */
export const MAX_DEPTH = 256;
/** For what a run keeps, which may be such a value inside a message, a result or a node's own object. */
export const MAX_KEPT_DEPTH: number = 2 * MAX_DEPTH;

// A global lookup is a slow call in the workflow sandbox.
const { getPrototypeOf, values } = Object;
const { isArray } = Array;
// eslint-disable-next-line @typescript-eslint/unbound-method -- always given its receiver by `call`
const { toString } = Object.prototype;

export function isPlain(value: object): value is Record<string, unknown> {
  const prototype: unknown = getPrototypeOf(value);
  return prototype === null || getPrototypeOf(prototype) === null;
}

function membersOf(value: object): Iterable<unknown> {
  if (isArray(value) || isPlain(value)) return values(value) as unknown[];
  return ['[object Map]', '[object Set]'].includes(toString.call(value)) ? (value as Iterable<unknown>) : [];
}

export function tooDeep(what: string, limit: number = MAX_DEPTH): { ok: false; error: Failure } {
  return failed(
    'PayloadTooLarge',
    `${what}: the value is nested more than ${limit} levels deep. Flatten it, or pass it as text.`,
  );
}

/** An object counts where it first occurs, so that a cycle, which a schema may strip, is not endless. */
export function isTooDeep(value: unknown, limit: number = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const depths = new Map<object, number>([[value, 1]]);
  for (const [container, depth] of depths) {
    if (depth > limit) return true;
    for (const member of membersOf(container)) {
      if (typeof member === 'object' && member !== null && !depths.has(member)) depths.set(member, depth + 1);
    }
  }
  return false;
}
