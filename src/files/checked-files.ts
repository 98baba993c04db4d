// What every store shares: the checks of what goes in, and of the hash of what comes out.
import { isUint8Array } from 'node:util/types';
import { AgentError } from '../core/failure.js';
import { FILE_SCHEME, hashInUrl, MAX_FILE_BYTES, type FileRef, type Files } from '../core/files.js';
import { formatBytes, preview } from '../core/text.js';
import { sha256, type Store } from './store.js';

const MAX_CHARACTERS = 255;
const NAME = /^[^\p{Cc}\p{Cs}]+$/u;
const MEDIA_TYPE = /^[a-z\d][\w!#$&^.+-]*\/[a-z\d][\w!#$&^.+-]*( *;[ -~]*)?$/i;

function refusal(code: AgentError['code'], message: string): AgentError {
  return new AgentError(code, message, { retryable: false });
}

function fits(value: unknown, pattern: RegExp): value is string {
  return typeof value === 'string' && value.length <= MAX_CHARACTERS && pattern.test(value);
}

function checkedOptions(options: unknown): Pick<FileRef, 'name' | 'mediaType'> {
  const { name, mediaType } = (options ?? {}) as Record<string, unknown>;
  if (!fits(name, NAME)) {
    const wanted = `1 to ${MAX_CHARACTERS} characters on one line`;
    throw refusal('InvalidInput', `A file's name must be ${wanted}, not ${preview(name)}.`);
  }
  if (!fits(mediaType, MEDIA_TYPE))
    throw refusal('InvalidInput', `A file's mediaType must be like "application/pdf", not ${preview(mediaType)}.`);
  return { name, mediaType };
}

/** A copy, so that the bytes cannot change between their hash and the store. */
async function bytesOf(data: unknown, name: string): Promise<Uint8Array> {
  if (!isUint8Array(data) && !(data instanceof Blob))
    throw refusal('InvalidInput', `The data of ${preview(name)} must be a Uint8Array or a Blob.`);
  const size = isUint8Array(data) ? data.length : data.size;
  if (size > MAX_FILE_BYTES) {
    const limit = formatBytes(MAX_FILE_BYTES);
    throw refusal('FileTooLarge', `${preview(name)} is ${formatBytes(size)}, over the limit of ${limit}. Split it.`);
  }
  return isUint8Array(data) ? new Uint8Array(data) : new Uint8Array(await data.arrayBuffer());
}

export function checkedFiles(store: Store): Files {
  return {
    async read(file) {
      const { url, name } = (typeof file === 'string' ? { url: file } : (file ?? {})) as Partial<FileRef>;
      const hash = hashInUrl(url);
      if (!hash) {
        const wanted = `"${FILE_SCHEME}" and 64 hex digits`;
        throw refusal('InvalidInput', `A file's url must be ${wanted}, not ${preview(url)}.`);
      }
      const what = name ? `The file ${preview(name)} (${url})` : `The file ${url}`;
      const bytes = await store.get(hash);
      if (!bytes) {
        const remedy = 'Upload it again, and give clients and workers the same store.';
        throw refusal('FileMissing', `${what} is not in ${store.place}. ${remedy}`);
      }
      if (sha256(bytes) !== hash)
        throw refusal('FileAltered', `${what} in ${store.place} no longer fits its hash. Upload it again.`);
      // Not a Buffer, whose `slice` and `toJSON` differ, so that every store gives the same.
      return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    },

    async write(data, options) {
      const { name, mediaType } = checkedOptions(options);
      const bytes = await bytesOf(data, name);
      const hash = sha256(bytes);
      // Also if it is there already: that mends an altered file, and encrypts a plain one.
      await store.put(hash, bytes);
      const type = /^image\//i.test(mediaType) ? 'image' : 'file';
      return { type, url: FILE_SCHEME + hash, name, mediaType, size: bytes.length };
    },
  };
}
