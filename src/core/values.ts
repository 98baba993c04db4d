// The values a run can keep, and their stored form: plain JSON stays as it is, the rest is tagged.
import { bytesToHex, hexToBytes } from '@noble/hashes/utils';
import { isPlain, MAX_DEPTH, MAX_KEPT_DEPTH, tooDeep } from './depth.js';
import { AgentError, unwrap, type Result } from './failure.js';
import { isRecord, type Json, type JsonObject } from './json.js';

/** The property that marks a tagged value. An object that has it for its own is wrapped. */
export const TAG = '$polder';

// A global lookup is a slow call in the workflow sandbox, and this code runs at every node.
const { keys, defineProperty, is } = Object;
const { isArray } = Array;
const { isFinite } = Number;
// eslint-disable-next-line @typescript-eslint/unbound-method -- always given its receiver by `call`
const { toString } = Object.prototype;

type Fields = Record<string, unknown>;

function setField(target: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value;
  else defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

class Encoder {
  private readonly parents: object[] = [];
  private readonly path: (string | number)[] = [];

  constructor(
    private readonly what: string,
    private readonly keepUndefined: boolean,
    private readonly maxDepth: number,
  ) {}

  encode(value: unknown): Json {
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return value;
      case 'number':
        if (is(value, -0)) return this.keepUndefined ? { [TAG]: 'number', value: '-0' } : 0;
        return isFinite(value) ? value : { [TAG]: 'number', value: `${value}` };
      case 'bigint':
        return { [TAG]: 'bigint', value: value.toString() };
      case 'undefined':
        return { [TAG]: 'undefined' };
      case 'object': {
        if (value === null) return null;
        if (this.parents.includes(value)) throw this.refusal('a circular reference');
        if (this.parents.length === this.maxDepth) unwrap(tooDeep(`${this.what} cannot be stored`, this.maxDepth));
        this.parents.push(value);
        const encoded = this.encodeObject(value);
        this.parents.pop();
        return encoded;
      }
      default:
        throw this.refusal(`a ${typeof value}`);
    }
  }

  private encodeAt(step: string | number, value: unknown): Json {
    this.path.push(step);
    const encoded = this.encode(value);
    this.path.pop();
    return encoded;
  }

  private encodeList(list: readonly unknown[]): Json[] {
    const encoded: Json[] = [];
    for (let index = 0; index < list.length; index++) encoded.push(this.encodeAt(index, list[index]));
    return encoded;
  }

  private encodeObject(value: object): Json {
    if (isArray(value)) return this.encodeList(value);
    if (isPlain(value)) {
      const fields: Fields = {};
      for (const key of keys(value)) {
        if (this.keepUndefined || value[key] !== undefined) setField(fields, key, this.encodeAt(key, value[key]));
      }
      return (TAG in fields ? { [TAG]: 'object', value: fields } : fields) as JsonObject;
    }
    switch (toString.call(value)) {
      case '[object Date]':
        return { [TAG]: 'Date', value: (value as Date).toJSON() };
      case '[object Map]':
        return { [TAG]: 'Map', value: this.encodeList([...(value as Map<unknown, unknown>)]) };
      case '[object Set]':
        return { [TAG]: 'Set', value: this.encodeList([...(value as Set<unknown>)]) };
      case '[object Uint8Array]':
        return { [TAG]: 'bytes', value: bytesToHex(Uint8Array.from(value as Uint8Array)) };
      default:
        throw this.refusal(`an instance of ${(value.constructor as { name?: string } | undefined)?.name || 'a class'}`);
    }
  }

  private refusal(found: string): AgentError {
    const path = this.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
    return new AgentError(
      'NotSerializable',
      `${this.what} cannot be stored: value${path} is ${found}. ` +
        'Use plain objects, arrays, primitives, Date, Map, Set or Uint8Array.',
    );
  }
}

/** The exact stored form. `what` names the value in the error, should it have none. */
export function encodeValue(value: unknown, what: string): Json {
  return new Encoder(what, true, MAX_KEPT_DEPTH).encode(value);
}

/** The stored form of what other programs read: as in JSON, undefined properties are left out. */
export function encodePayload(value: unknown, what: string, maxDepth: number = MAX_DEPTH): Json {
  return new Encoder(what, false, maxDepth).encode(value);
}

function decodeFields(stored: JsonObject, depth: number): Fields {
  const fields: Fields = {};
  for (const key of keys(stored)) setField(fields, key, decode(stored[key], depth + 1));
  return fields;
}

/** Nothing, if the tag is not one of these or does not fit its value. */
function decodeLeaf(tag: Json | undefined, value: Json | undefined): number | bigint | Date | Uint8Array | undefined {
  try {
    if (tag === 'number') return Number(value);
    if (tag === 'bigint') return BigInt(value as string);
    if (tag === 'Date') return new Date((value as string | null) ?? NaN);
    return tag === 'bytes' ? hexToBytes(value as string) : undefined;
  } catch {
    return undefined;
  }
}

function decode(stored: unknown, depth: number): unknown {
  if (typeof stored !== 'object' || stored === null) return stored;
  // One level too many is left, so that whatever would use or keep the value refuses it.
  if (depth > MAX_KEPT_DEPTH + 1) return '…';
  if (isArray(stored)) return stored.map((item) => decode(item, depth + 1));
  const { [TAG]: tag, value } = stored as JsonObject;
  if (tag === undefined) return decodeFields(stored as JsonObject, depth);
  if (tag === 'undefined') return undefined;
  if (tag === 'object' && isRecord(value)) return decodeFields(value, depth);
  if (tag === 'Set' && isArray(value)) return new Set(decode(value, depth) as unknown[]);
  if (tag === 'Map' && isArray(value) && value.every(isArray)) {
    const entries = decode(value, depth) as unknown[][];
    return new Map(entries.map(([key, entry]) => [key, entry]));
  }
  return decodeLeaf(tag, value) ?? decodeFields(stored as JsonObject, depth);
}

/**
 * A fresh value from its stored form. It never throws, because any Temporal client may have written that: a tag that
 * does not fit is a plain field, and what lies too deep is left out.
 */
export function decodeValue(stored: unknown): unknown {
  return decode(stored, 1);
}

/** The value as it would come back from a snapshot. */
export function copyValue<T>(value: T, what: string): T {
  if (typeof value === 'string' || typeof value === 'number') return value;
  return decodeValue(encodeValue(value, what)) as T;
}

/** A result with its value out of the stored form. */
export function decodeResult(result: Result<Json>): Result<unknown> {
  return result.ok ? { ok: true, value: decodeValue(result.value) } : result;
}
