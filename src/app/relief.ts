// Keeps host/relief-thread.ts told of a worker's calls, so that they outlive a tool that holds the worker's thread.
import type { Worker as Thread } from 'node:worker_threads';
import type { Info } from '@temporalio/activity';
import { Runtime, type Worker, type WorkerPlugin } from '@temporalio/worker';
import type { Relief } from '../activities/heartbeats.js';
import { startOwnThread } from '../host/own-files.js';
import type { ReliefMessage } from '../host/relief-thread.js';
import { settingsOf } from '../host/worker-connections.js';

const TELL_EVERY_MS = 500;

export class ReliefThread implements Relief, WorkerPlugin {
  readonly name = 'polder.relief';
  private readonly inFlight = new Set<Info>();
  private thread: Thread | undefined;

  cover(call: Info): void {
    if (call.isLocal) return;
    this.inFlight.add(call);
    this.tell({ began: tokenOf(call) });
  }

  /** The thread hears of it a moment later, by when the SDK has sent the call's result. */
  release(call: Info): void {
    this.inFlight.delete(call);
  }

  private tell(message: ReliefMessage): void {
    this.thread?.postMessage(message);
  }

  async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    const { connection, options } = worker;
    if (!connection || !settingsOf(connection)) return next(worker);
    const thread = startOwnThread('relief-thread', { namespace: options.namespace, identity: options.identity });
    thread.on('error', (error) => Runtime.instance().logger.warn('The thread for heartbeats has failed.', { error }));
    this.thread = thread;
    const tellAll = (): void =>
      this.tell({ inFlight: [...this.inFlight].map(tokenOf), settings: settingsOf(connection) });
    tellAll();
    const timer = setInterval(tellAll, TELL_EVERY_MS);
    try {
      await next(worker);
    } finally {
      clearInterval(timer);
      await thread.terminate();
    }
  }
}

/** A copy, since the token is a view of the whole task, all of which a message would take along. */
function tokenOf({ taskToken }: Info): Uint8Array {
  return new Uint8Array(taskToken);
}
