// The thread in which runs are played for their steps. stepping.ts starts it, and ends it if a node holds it.
import { parentPort, workerData } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { loadApp, type App } from '../../app/load-app.js';
import { messageOf } from '../../core/failure.js';
import { ignoreUnhandledRejections } from '../../memory/harmless-rejections.js';
import { playedVisits, type PlayedVisits } from './played-visits.js';
import type { Order, Signs } from './stepping.js';

const BEAT_MS = 100;
const KEPT_APPS = 4;

const { beats, playing } = workerData as Signs;
const apps = new LRUCache<number, App>({ max: KEPT_APPS });

async function play({ dir, edition, agent, recording }: Order): Promise<PlayedVisits> {
  try {
    if (!apps.has(edition)) apps.set(edition, await loadApp(dir));
  } catch (error) {
    return { visits: new Map(), limit: { why: 'noApp', reason: messageOf(error) } };
  }
  Atomics.store(playing, 0, 1);
  return playedVisits(apps.get(edition) as App, agent, recording).finally(() => Atomics.store(playing, 0, 0));
}

ignoreUnhandledRejections();
setInterval(() => Atomics.add(beats, 0, 1), BEAT_MS);
parentPort?.on('message', (order: Order) => {
  play(order)
    .then((played) => parentPort?.postMessage({ played }))
    .catch((error: unknown) => parentPort?.postMessage({ error }));
});
