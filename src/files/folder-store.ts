import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { makeIgnoredFolder } from '../host/data-folder.js';
import { storeUnavailable, type Store } from './store.js';

/** Waiting mends none of these. */
const LASTING: unknown[] = ['EACCES', 'EEXIST', 'EISDIR', 'ENOTDIR', 'EROFS'];

const codeOf = (error: unknown): unknown => (error as NodeJS.ErrnoException).code;

/** One file for each hash. `ignored` is a folder on the way to it that git must not see. */
export function folderStore(folder: string, ignored?: string): Store {
  const unavailable = (error: unknown): Error => storeUnavailable(folder, error, !LASTING.includes(codeOf(error)));
  return {
    place: folder,

    async get(hash) {
      try {
        return await readFile(join(folder, hash));
      } catch (error) {
        if (codeOf(error) === 'ENOENT') return undefined;
        throw unavailable(error);
      }
    },

    async put(hash, bytes) {
      try {
        await mkdir(folder, { recursive: true });
        if (ignored) makeIgnoredFolder(ignored);
        await writeFileAtomic(join(folder, hash), Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
      } catch (error) {
        throw unavailable(error);
      }
    },
  };
}
