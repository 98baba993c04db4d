import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { utf8 } from './json.js';

let sha256InHex = (text: string): string => bytesToHex(sha256(utf8(text)));

/** The sandbox has no `crypto`. Where there is one, its SHA-256 is several times as fast. */
export function hashWith(native: typeof sha256InHex): void {
  sha256InHex = native;
}

/** 128 bits of SHA-256, in hex. Stored format. */
export function hashText(text: string): string {
  return sha256InHex(text).slice(0, 32);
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
