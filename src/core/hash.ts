import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { utf8 } from './json.js';

/** 128 bits of SHA-256, in hex. The sandbox has no `crypto`. Stored format. */
export function hashText(text: string): string {
  return bytesToHex(sha256(utf8(text)).subarray(0, 16));
}

export function hashJson(value: unknown): string {
  return hashText(JSON.stringify(value ?? null));
}

/** The hash of the transcript with no messages. */
export const EMPTY_HASH = '';

/** The hash of a transcript from that of its prefix and that of its last message. */
export function chainHash(prefix: string, message: string): string {
  return hashText(prefix + message);
}
