// Rebuilds requests from their references: on a worker from its cache, and anywhere from a history.
import { chainHash, EMPTY_HASH, hashText } from '../core/hash.js';
import type { Json, JsonObject } from '../core/json.js';
import { decodeValue, TAG } from '../core/values.js';
import type { Message, ToolResult } from '../prompt/messages.js';
import type { ModelParams, ModelRequest, ToolSpec } from '../prompt/request.js';
import type { Blob, ModelRequestRef } from './calls.js';

/** A value in stored form, or a transcript as its prefix and its last message. */
export type Known = { characters: number } & ({ stored: Json; message?: Message } | { prefix: string; last: string });

/** A Map, or a cache that may forget. */
export interface KnownByHash {
  get(hash: string): Known | undefined;
  set(hash: string, known: Known): unknown;
}

const LINK_CHARACTERS = 100;

export class ModelRequestReader {
  constructor(private readonly known: KnownByHash) {}

  /** Takes in a reply, a tool's result or any other value, and gives its hash. */
  learn(stored: Json): string {
    const text = JSON.stringify(stored);
    const hash = hashText(text);
    if (!this.known.get(hash)) this.known.set(hash, { stored, characters: text.length });
    return hash;
  }

  /** Takes in a transcript, and gives its hash. */
  link(prefix: string, last: string): string {
    const hash = chainHash(prefix, last);
    this.known.set(hash, { prefix, last, characters: LINK_CHARACTERS });
    return hash;
  }

  /** A message that is not known is undefined. So is the first, if the prefix breaks off. */
  messages(transcript: string): (Message | undefined)[] {
    const messages: (Message | undefined)[] = [];
    for (let hash = transcript; hash !== EMPTY_HASH;) {
      const link = this.known.get(hash);
      if (!link || !('prefix' in link)) return [undefined, ...messages.reverse()];
      const last = this.known.get(link.last);
      const value = last && 'stored' in last ? last : undefined;
      if (value) value.message ??= decodeValue(value.stored) as Message;
      messages.push(value?.message);
      hash = link.prefix;
    }
    return messages.reverse();
  }

  /** The hash of a transcript's last message, if that is known. */
  lastOf(transcript: string): string | undefined {
    const link = this.known.get(transcript);
    return link && 'last' in link ? link.last : undefined;
  }

  /** Takes in all that a reference holds. */
  absorb({ prompt, tools, params }: ModelRequestRef): void {
    for (const blob of [tools, params]) if (typeof blob !== 'string') this.learn(blob);
    let prefix = prompt.after ?? EMPTY_HASH;
    for (const blob of prompt.add) {
      const last = typeof blob === 'string' ? blob : this.learnMessage(blob);
      if (last === undefined) return;
      prefix = this.link(prefix, last);
    }
  }

  value(blob: Blob): unknown {
    return decodeValue(typeof blob === 'string' ? this.stored(blob) : blob);
  }

  /** The whole request, if every part of it is known. */
  read(reference: ModelRequestRef): Omit<ModelRequest, 'model'> | undefined {
    this.absorb(reference);
    const messages = this.messages(reference.prompt.hash);
    const tools = this.value(reference.tools) as ToolSpec[] | undefined;
    const params = this.value(reference.params) as ModelParams | undefined;
    return tools && params && messages.every((message) => message !== undefined)
      ? { messages, tools, params }
      : undefined;
  }

  private stored(hash: string): Json | undefined {
    const known = this.known.get(hash);
    return known && 'stored' in known ? known.stored : undefined;
  }

  private learnMessage(stored: Json): string | undefined {
    const message = stored as unknown as Message;
    if (message.role !== 'tool') return this.learn(stored);
    const results: ToolResult[] = [];
    for (const answered of message.results) {
      const given = answered.result.ok ? (answered.result.value as JsonObject | null | undefined) : undefined;
      if (given?.[TAG] !== 'ref') {
        results.push(answered);
        continue;
      }
      const value = this.stored(given.hash as string);
      if (value === undefined) return undefined;
      results.push({ ...answered, result: { ...answered.result, value } as ToolResult['result'] });
    }
    return this.learn({ ...message, results } as unknown as Json);
  }
}
