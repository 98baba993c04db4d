import { MAX_KEPT_DEPTH } from '../core/depth.js';
import { AgentError } from '../core/failure.js';
import { chainHash, EMPTY_HASH, hashJson } from '../core/hash.js';
import type { Json } from '../core/json.js';
import { preview } from '../core/text.js';
import { decodeValue, encodePayload } from '../core/values.js';
import type { Message } from './messages.js';
import { sourceOfTime } from './times.js';

// The time stays outside the message, so that a prompt hashes the same after a reset.
const adopted = new WeakMap<object, { at: number; hash?: string }>();

function freeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) {
    Object.values(value).forEach(freeze);
    Object.freeze(value);
  }
  return value;
}

function isMessage(value: unknown): boolean {
  const { role, text, toolCalls, results } = (value ?? {}) as Record<string, unknown>;
  if (role === 'tool') return Array.isArray(results);
  if (typeof text !== 'string') return false;
  return role === 'system' || role === 'user' || (role === 'assistant' && Array.isArray(toolCalls));
}

export function storedMessage(message: Message): Json {
  return encodePayload(message, 'A message', MAX_KEPT_DEPTH);
}

/** A frozen copy that a transcript may share, stamped with the time it first entered one. */
export function adoptMessage<M extends Message>(message: M, at: number): M {
  if (adopted.has(message)) return message;
  if (!isMessage(message)) {
    throw new AgentError(
      'NodeFailed',
      `${preview(message)} is not a message. Make one with system(text), user(text) or assistant(text).`,
    );
  }
  const copy = freeze(decodeValue(storedMessage(message)) as M);
  const source = sourceOfTime(message);
  adopted.set(copy, { at: (source && adopted.get(source)?.at) ?? at });
  return copy;
}

export function timeOfMessage(message: Message): number | undefined {
  return adopted.get(message)?.at;
}

export function hashOfMessage(message: Message): string {
  const facts = adopted.get(message) ?? { hash: undefined };
  facts.hash ??= hashJson(storedMessage(message));
  return facts.hash;
}

/** A transcript that has a message. */
export type Link = Transcript & { readonly parent: Transcript; readonly last: Message };

/** An immutable list of messages that shares its prefix, so that a fork costs nothing. */
export class Transcript {
  static readonly empty: Transcript = new Transcript(undefined, undefined);
  private knownHash: string | undefined;

  private constructor(
    readonly parent: Transcript | undefined,
    readonly last: Message | undefined,
  ) {
    if (!parent) this.knownHash = EMPTY_HASH;
  }

  append(messages: readonly Message[], at: number): Transcript {
    return messages.reduce<Transcript>((prefix, message) => new Transcript(prefix, adoptMessage(message, at)), this);
  }

  /** The transcript of these messages, sharing with this one the prefix that is unchanged. */
  replace(messages: readonly Message[], at: number): Transcript {
    const links = this.links();
    let same = 0;
    while (same < links.length && links[same]?.last === messages[same]) same++;
    return (links[same - 1] ?? Transcript.empty).append(messages.slice(same), at);
  }

  /** The links after the longest prefix that `isKnown` accepts, oldest first. */
  links(isKnown: (link: Link) => boolean = () => false): Link[] {
    const links: Link[] = [];
    for (let link = this as Transcript; link.parent && !isKnown(link as Link); link = link.parent)
      links.push(link as Link);
    return links.reverse();
  }

  get messages(): Message[] {
    return this.links().map((link) => link.last);
  }

  get hash(): string {
    for (const link of this.links((prefix) => prefix.knownHash !== undefined)) {
      link.knownHash = chainHash(link.parent.knownHash ?? EMPTY_HASH, hashOfMessage(link.last));
    }
    return this.knownHash ?? EMPTY_HASH;
  }
}
