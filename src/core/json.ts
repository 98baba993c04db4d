import { quoteLongNumbers } from './exact-numbers.js';

/** What survives `JSON.stringify` unchanged. Only this crosses Temporal. */
export type Json = null | boolean | number | string | readonly Json[] | JsonObject;

/** A JSON object. */
export interface JsonObject {
  readonly [key: string]: Json;
}

/** A JSON Schema document. */
export type JsonSchema = Readonly<Record<string, unknown>>;

/** A value, or a promise of one. */
export type Awaitable<T> = T | Promise<T>;

const encoder = new TextEncoder();

export function utf8(text: string): Uint8Array {
  return encoder.encode(text);
}

/** The size of a value as a JSON payload. */
export function jsonBytes(value: unknown): number {
  return utf8(JSON.stringify(value ?? null)).length;
}

/** How many of the first items fit in `room` bytes. */
export function countWithin<T>(items: readonly T[], room: number, bytesOf: (item: T) => number = jsonBytes): number {
  let total = 0;
  for (const [index, item] of items.entries()) {
    total += bytesOf(item);
    if (total > room) return index;
  }
  return items.length;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value of a text that is JSON from end to end. A number that would be rounded is a string of its digits. */
export function parseJson(text: string): { value: unknown } | undefined {
  try {
    const value: unknown = JSON.parse(text);
    const exact = quoteLongNumbers(text);
    return { value: exact === text ? value : JSON.parse(exact) };
  } catch {
    return undefined;
  }
}

/** What a reference such as `#/$defs/item` points to in a document. */
export function atPointer(document: unknown, reference: string): unknown {
  const steps = reference.split('/').slice(1);
  return steps.reduce((parent, step) => {
    const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
    return Object.hasOwn(Object(parent) as object, name) ? (parent as JsonObject)[name] : undefined;
  }, document);
}
