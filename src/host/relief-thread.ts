// The entry of a thread that heartbeats for a worker's calls while a tool holds the worker's own thread.
import { parentPort, workerData } from 'node:worker_threads';
import type { Connection } from '@temporalio/client';
import type { ConnectionSettings } from './worker-connections.js';

/** A call that has begun, or else all that are in flight. Each message also says that the worker's thread is free. */
export type ReliefMessage = { began: Uint8Array } | { inFlight: Uint8Array[]; settings?: ConnectionSettings };

const BEAT_EVERY_MS = 2_000;
/** A thread that is held for longer may never come back, and its calls are better off on another worker. */
const LONGEST_HOLD_MS = 60_000;

const { namespace, identity } = workerData as { namespace: string; identity: string };
let taskTokens: Uint8Array[] = [];
let settings: ConnectionSettings | undefined;
let heardAt = performance.now();
let connecting: Promise<Connection> | undefined;

parentPort?.on('message', (message: ReliefMessage) => {
  heardAt = performance.now();
  if ('began' in message) taskTokens.push(message.began);
  else ({ inFlight: taskTokens, settings } = message);
});

/** Most workers are never held, so the client is loaded only now. */
async function connect(): Promise<Connection> {
  const { Connection } = await import('@temporalio/client');
  return Connection.lazy({ ...settings, interceptors: [] });
}

async function beat(): Promise<void> {
  const connection = await (connecting ??= connect());
  const beats = taskTokens.map((taskToken) =>
    connection.workflowService.recordActivityTaskHeartbeat({ namespace, identity, taskToken }),
  );
  // The worker's own next heartbeat gets the same answer, and acts on it.
  await Promise.allSettled(beats);
}

setInterval(() => {
  const heldForMs = performance.now() - heardAt;
  if (heldForMs > BEAT_EVERY_MS && heldForMs < LONGEST_HOLD_MS) {
    if (taskTokens.length > 0) void beat();
  } else {
    // Credentials may have changed by the next hold.
    void connecting?.then((connection) => connection.close());
    connecting = undefined;
  }
}, BEAT_EVERY_MS);
