import type { Files } from '../core/files.js';
import { checkedFiles } from './checked-files.js';

/** An empty store in memory, with the checks of a real one. */
export function memoryFiles(): Files {
  const stored = new Map<string, Uint8Array>();
  return checkedFiles({
    place: 'memory',
    get: (hash) => Promise.resolve(stored.get(hash)?.slice()),
    put: (hash, bytes) => Promise.resolve(void stored.set(hash, bytes)),
  });
}
