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
