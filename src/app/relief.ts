// Keeps host/relief-thread.ts told of a worker's calls, so that they outlive a tool that holds the worker's thread.
import type { Info } from '@temporalio/activity';
import { Runtime, type Worker, type WorkerPlugin } from '@temporalio/worker';
import type { Relief } from '../activities/heartbeats.js';
import { startOwnThread } from '../host/own-files.js';
import type { ReliefData } from '../host/relief-thread.js';
import { SharedTokens } from '../host/shared-tokens.js';
import { settingsOf, type ConnectionSettings } from '../host/worker-connections.js';

const TELL_EVERY_MS = 500;

export class ReliefThread implements Relief, WorkerPlugin {
  readonly name = 'polder.relief';
  private readonly inFlight = new Map<Info, () => void>();
  private readonly tokens = new SharedTokens();

  cover(call: Info, shutDown: () => void): void {
    if (call.isLocal) return;
    this.inFlight.set(call, shutDown);
    this.tokens.add(call.taskToken);
  }

  /** The thread hears of it a moment later, by when the SDK has sent the call's result. */
  release(call: Info): void {
    this.inFlight.delete(call);
  }

  async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    let ranAt = performance.now();
    const timer = setInterval(() => {
      if (worker.getState() === 'RUNNING') ranAt = performance.now();
      else if (performance.now() - ranAt > worker.options.shutdownGraceTimeMs + TELL_EVERY_MS)
        for (const shutDown of this.inFlight.values()) shutDown();
    }, TELL_EVERY_MS);
    await this.withThread(worker, next).finally(() => clearInterval(timer));
  }

  private async withThread(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    const { connection, options } = worker;
    if (!connection || !settingsOf(connection)) return next(worker);
    const data: ReliefData = { namespace: options.namespace, identity: options.identity, memory: this.tokens.memory };
    const thread = startOwnThread('host/relief-thread', data);
    thread.on('error', (error) => {
      Runtime.instance().logger.warn('The thread for heartbeats has failed.', { error });
    });
    let told: ConnectionSettings | undefined;
    const tellAll = (): void => {
      this.tokens.replace([...this.inFlight.keys()].map(({ taskToken }) => taskToken));
      if (settingsOf(connection) === told) return;
      told = settingsOf(connection);
      thread.postMessage(told);
    };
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
