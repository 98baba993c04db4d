// The entry of a thread that heartbeats for a worker's calls while a tool holds the worker's own thread.
import { parentPort, workerData } from 'node:worker_threads';
import type { Connection } from '@temporalio/client';
import type { ConnectionSettings } from './worker-connections.js';
import { SharedTokens } from './shared-tokens.js';

export interface ReliefData {
  namespace: string;
  identity: string;
  /** That of the worker's `SharedTokens`. */
  memory: SharedArrayBuffer;
}

const LOOK_EVERY_MS = 250;
/** The worker's thread ticks twice as often. */
const HELD_AFTER_MS = 1_000;
const BEAT_EVERY_MS = 2_000;
/** A thread that is held for longer may never come back, and its calls are better off on another worker. */
const LONGEST_HOLD_MS = 60_000;

const { namespace, identity, memory } = workerData as ReliefData;
const tokens = new SharedTokens(memory);
let settings: ConnectionSettings | undefined;
let last = { ticks: tokens.ticks, at: performance.now() };
let beatAt = -Infinity;
let connecting: Promise<Connection> | undefined;

parentPort?.on('message', (changed: ConnectionSettings) => (settings = changed));

/** Most workers are never held, so the client is loaded only now. */
async function connect(): Promise<Connection> {
  const { Connection } = await import('@temporalio/client');
  return Connection.lazy({ ...settings, interceptors: [] });
}

async function beat(): Promise<void> {
  if (performance.now() - beatAt < BEAT_EVERY_MS) return;
  beatAt = performance.now();
  const connection = await (connecting ??= connect());
  const beats = tokens
    .read()
    .map((taskToken) => connection.workflowService.recordActivityTaskHeartbeat({ namespace, identity, taskToken }));
  // The worker's own next heartbeat gets the same answer, and acts on it.
  await Promise.allSettled(beats);
}

setInterval(() => {
  if (tokens.ticks !== last.ticks) last = { ticks: tokens.ticks, at: performance.now() };
  const heldForMs = performance.now() - last.at;
  if (heldForMs > HELD_AFTER_MS && heldForMs < LONGEST_HOLD_MS) void beat();
  else {
    // Credentials may have changed by the next hold.
    void connecting?.then((connection) => connection.close());
    connecting = undefined;
  }
}, LOOK_EVERY_MS);
