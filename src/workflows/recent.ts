import { REMEMBERED_IDS } from '../format/limits.js';

/** Sets an entry, and forgets the oldest beyond the number that a run remembers. */
export function remember<V>(recent: Map<string, V>, id: string, value: V): void {
  recent.set(id, value);
  for (const oldest of recent.keys()) {
    if (recent.size <= REMEMBERED_IDS) return;
    recent.delete(oldest);
  }
}
