// The SDK reads and writes JSON itself, and would round a 64-bit id. So such numbers pass through it as strings.
import { randomUUID } from 'node:crypto';
import { quoteLongNumbers, wouldRound } from '../core/exact-numbers.js';
import type { JsonSchema } from '../core/json.js';
import { rewriteValue, wantsNumber } from '../core/schema-walk.js';

/** No model and no server can know it, so no text of theirs is taken for a number. */
const MARK = `polder-number-${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');

/** The value with each string changed that holds the digits of a long number, where the schema wants a number. */
export function mapLongNumbers(value: unknown, schema: JsonSchema, change: (digits: string) => unknown): unknown {
  return rewriteValue(value, schema, {
    after: (part, position) =>
      typeof part === 'string' && wouldRound(part) && wantsNumber(part, position) ? change(part) : part,
  });
}

export function markAsNumber(digits: string): string {
  return MARK + digits;
}

/** A message's JSON as it is sent, with what was marked out of its quotes. */
export function withMarkedNumbers(json: string): string {
  return json.replace(MARKED, '$1');
}

/** Quotes the long numbers in a stream of JSON or of server-sent events. No string of JSON spans two lines. */
export class LongNumberQuoter {
  private readonly decoder = new TextDecoder();
  private unfinished = '';

  /** The characters that wait for the end of their line. */
  get held(): number {
    return this.unfinished.length;
  }

  /** The lines that this chunk completes. Without a chunk, the rest. */
  take(chunk?: Uint8Array): string {
    const text = this.decoder.decode(chunk, { stream: chunk !== undefined });
    const end = chunk ? Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1 : text.length;
    const lines = chunk && end === 0 ? '' : this.unfinished + text.slice(0, end);
    this.unfinished = (lines === '' ? this.unfinished : '') + text.slice(end);
    // An event's id is no JSON.
    return lines.replace(/[^\r\n]+/g, (line) => (line.startsWith('id:') ? line : quoteLongNumbers(line)));
  }
}
