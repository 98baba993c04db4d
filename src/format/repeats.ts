// Saved state holds each large value once. The same result is often a node's input, a pending result and a message.
// Stored format.
import type { Json } from '../core/json.js';

type Path = string[];

/** `null` stands in each place that `repeats` names. */
export type Packed<T> = T & { repeats?: [place: Path, original: Path][] };

/** A shorter value costs less than its two paths. */
const MIN_CHARACTERS = 500;

export function withoutRepeats<T extends object>(whole: T): Packed<T> {
  const seen = new Map<string, { name: string; path: Path }>();
  const repeats: [Path, Path][] = [];
  const path: Path = [];

  /** Equal values have equal signatures. A large one is known by a short name, which keeps the work linear. */
  function visit(value: Json | undefined): { kept: Json | undefined; signature: string; isLarge?: boolean } {
    const repeatsBefore = repeats.length;
    let kept = value;
    let signature =
      typeof value === 'string' ? `"${value.length}:${value}` : String(typeof value === 'object' ? null : value);
    let isLarge = false;
    if (typeof value === 'object' && value !== null) {
      const parts = Object.entries(value).map(([key, inner]) => {
        path.push(key);
        const part = visit(inner);
        path.pop();
        isLarge ||= part.isLarge === true;
        return { key, ...part };
      });
      const isList = Array.isArray(value);
      kept = (
        isList ? parts.map((part) => part.kept) : Object.fromEntries(parts.map((part) => [part.key, part.kept]))
      ) as Json;
      const inside = parts.map((part) => (isList ? part.signature : `${part.key.length}:${part.key}${part.signature}`));
      signature = `${isList ? '[' : '{'}${inside.join()})`;
    }
    if (!isLarge && signature.length < MIN_CHARACTERS) return { kept, signature };

    const original = seen.get(signature);
    const name = original?.name ?? `#${seen.size}`;
    if (!original) seen.set(signature, { name, path: [...path] });
    // Repeats inside a repeat need no entry of their own.
    else repeats.splice(repeatsBefore, Infinity, [[...path], original.path]);
    return { kept: original ? null : kept, signature: name, isLarge: true };
  }

  return { ...(visit(whole as Json).kept as T), repeats };
}

/** Changes what it is given. */
export function withRepeats<T extends object>({ repeats = [], ...whole }: Packed<T>): T {
  const at = (path: Path): unknown =>
    path.reduce<unknown>((value, key) => (value as Record<string, unknown>)[key], whole);
  for (const [place, original] of repeats) {
    const key = place.at(-1) as string;
    // Not an assignment, since a key may be `__proto__`.
    Object.defineProperty(at(place.slice(0, -1)), key, { value: at(original) });
  }
  return whole as T;
}
