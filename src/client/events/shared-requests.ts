// The watchers of one run in one process ask the server the same things, so they share the answers.
import type { Client } from '@temporalio/client';
import { LRUCache } from 'lru-cache';

interface Asked {
  answer: Promise<unknown>;
  answeredAt?: number;
}

/** A description holds the text of all the run's calls, so none is kept for long. */
const KEPT = { max: 10_000, ttl: 15_000, ttlAutopurge: true };

const byConnection = new WeakMap<object, LRUCache<string, Asked>>();

/** Makes a request, unless the same is under way, or was answered less than `freshMs` ago. */
export function shared<T>(client: Client, key: string, freshMs: number, request: () => Promise<T>): Promise<T> {
  const recent = byConnection.get(client.connection) ?? new LRUCache<string, Asked>(KEPT);
  byConnection.set(client.connection, recent);
  const known = recent.get(key);
  if (known && performance.now() - (known.answeredAt ?? Infinity) < freshMs) return known.answer as Promise<T>;
  const answer = request();
  const asked: Asked = { answer };
  recent.set(key, asked);
  answer.then(
    () => (asked.answeredAt = performance.now()),
    () => recent.delete(key),
  );
  return answer;
}
