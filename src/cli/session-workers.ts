import type { WorkerOptions } from '@temporalio/worker';
import { loadApp } from '../app/load-app.js';
import { serverTarget } from '../host/connect.js';
import type { ServerLease } from '../server/lease.js';
import type { CommandWorker } from './command-worker.js';
import type { CommonOptions } from './command.js';
import { shortlyAfterInterruption } from './interrupt.js';
import type { SessionNeeds } from './session.js';

/** The workers that a command needs on the embedded server: its own, where no other command keeps one. */
export class SessionWorkers {
  /** Rejects if one fails. */
  readonly failure: Promise<never>;
  private fail!: (error: unknown) => void;
  private readonly prepared = new Map<string, Promise<WorkerOptions>>();
  private readonly started = new Map<string, Promise<CommandWorker>>();
  private stopped = false;

  constructor(
    private readonly options: CommonOptions,
    private readonly needs: SessionNeeds,
  ) {
    this.failure = new Promise((_resolve, reject) => (this.fail = reject));
  }

  private async load(taskQueue: string): Promise<WorkerOptions> {
    const { prepareWorker } = await import('./command-worker.js');
    return prepareWorker(this.needs.app ?? (await loadApp(this.options.app)), taskQueue);
  }

  prepare(taskQueue: string): Promise<WorkerOptions> {
    const prepared = this.prepared.get(taskQueue) ?? this.load(taskQueue);
    this.prepared.set(taskQueue, prepared);
    return prepared;
  }

  private async start(taskQueue: string, { state }: ServerLease): Promise<CommandWorker> {
    const { startWorker } = await import('./command-worker.js');
    const worker = await startWorker(await this.prepare(taskQueue), serverTarget(state.address));
    worker.running.catch(this.fail);
    return worker;
  }

  async need(taskQueue: string, lease: ServerLease): Promise<void> {
    const fillIn = async (): Promise<void> => {
      if (this.stopped || lease.state.taskQueues.includes(taskQueue)) return;
      if (!this.started.has(taskQueue)) this.started.set(taskQueue, this.start(taskQueue, lease));
      await this.started.get(taskQueue);
    };
    // `polder dev` may be stopped in mid-run.
    lease.onChange(() => void fillIn().catch(this.fail));
    await fillIn();
  }

  async stop(lease: ServerLease): Promise<void> {
    this.stopped = true;
    const giveUp = Promise.race([shortlyAfterInterruption(), lease.lost]);
    await Promise.allSettled([...this.started.values()].map(async (worker) => (await worker).stop(giveUp)));
  }
}
