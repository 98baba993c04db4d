// Files by reference. A run holds only a hash, and the bytes lie in a store.
import { isRecord } from './json.js';

/** A stored file. It is also an `Attachment`, and a model sees the file of one that a tool returns. */
export interface FileRef {
  readonly type: 'image' | 'file';
  /** `polder-file:` and the SHA-256 of the bytes, in hex. */
  readonly url: string;
  /** For people and models. Polder never makes a path of it. */
  readonly name: string;
  readonly mediaType: string;
  /** In bytes. */
  readonly size: number;
}

/** A store of files. */
export interface Files {
  /** The bytes, checked against their hash. A string is a reference's `url`, as a model passes it to a tool. */
  read(file: FileRef | string): Promise<Uint8Array>;
  /** The same bytes always get the same `url`, so it is safe to repeat. */
  write(data: Uint8Array | Blob, options: { name: string; mediaType: string }): Promise<FileRef>;
}

/** Stored format. */
export const FILE_SCHEME = 'polder-file:';

/** The most that one file may hold, and all the files of one model request. */
export const MAX_FILE_BYTES = 128_000_000;

const FILE_URL = /^polder-file:([\da-f]{64})$/;

/** The hash in a file's url, or nothing if it is not one. */
export function hashInUrl(url: unknown): string | undefined {
  return typeof url === 'string' ? FILE_URL.exec(url)?.[1] : undefined;
}

/** Whether a value has the shape of a `FileRef`. It does not look into the store. */
export function isFileRef(value: unknown): value is FileRef {
  return (
    isRecord(value) &&
    (value.type === 'image' || value.type === 'file') &&
    hashInUrl(value.url) !== undefined &&
    typeof value.name === 'string' &&
    typeof value.mediaType === 'string' &&
    Number.isSafeInteger(value.size) &&
    (value.size as number) >= 0
  );
}
