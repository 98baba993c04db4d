// The boundary between the checks that every store shares and the place where the bytes lie.
import { createHash } from 'node:crypto';
import { AgentError, messageOf } from '../core/failure.js';

/** Bytes by the hash of a file. */
export interface Store {
  /** For messages, such as `s3://bucket/prefix`. */
  readonly place: string;
  /** Nothing if there is no such file. */
  get(hash: string): Promise<Uint8Array | undefined>;
  /** A reader sees all of the bytes or none. */
  put(hash: string, bytes: Uint8Array): Promise<void>;
}

export function sha256(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function storeUnavailable(place: string, cause: unknown, retryable: boolean): AgentError {
  // Node's error for a host with several addresses has a code and no message.
  const reason = (messageOf(cause) || String((cause as { code?: unknown }).code)).replace(/\.$/, '');
  return new AgentError('FileStoreUnavailable', `The file store at ${place} cannot be used: ${reason}.`, {
    cause,
    retryable,
  });
}
