import type { App } from '../../app/load-app.js';
import type { Awaitable } from '../../core/json.js';
import { serverTarget } from '../../host/connect.js';
import type { ServerLease } from '../../server/lease.js';
import { shortlyAfterInterruption } from '../exit.js';
import type { CommandWorker, StartWorker } from './worker.js';

/** The workers that a command needs on the embedded server: its own, where no other command keeps one. */
export class OwnWorkers {
  private readonly prepared = new Map<string, Promise<StartWorker>>();
  private readonly started = new Map<string, Promise<CommandWorker>>();
  private stopped = false;

  constructor(
    private readonly app: () => Awaitable<App>,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  private async load(taskQueue: string): Promise<StartWorker> {
    // A command that only reads, such as `polder list`, need not wait for Temporal's native worker and webpack to load.
    const { prepareWorker } = await import('./worker.js');
    return prepareWorker(await this.app(), taskQueue);
  }

  prepare(taskQueue: string): Promise<StartWorker> {
    const prepared = this.prepared.get(taskQueue) ?? this.load(taskQueue);
    this.prepared.set(taskQueue, prepared);
    return prepared;
  }

  private async start(taskQueue: string, { state }: ServerLease): Promise<CommandWorker> {
    const startWorker = await this.prepare(taskQueue);
    const worker = await startWorker(serverTarget(state.address));
    worker.running.catch(this.onFailure);
    return worker;
  }

  async need(taskQueue: string, lease: ServerLease): Promise<void> {
    const fillIn = async (): Promise<void> => {
      if (this.stopped || lease.state.taskQueues.includes(taskQueue)) return;
      if (!this.started.has(taskQueue)) this.started.set(taskQueue, this.start(taskQueue, lease));
      await this.started.get(taskQueue);
    };
    // If `polder dev` is stopped while this command follows a run, the run would wait for a worker for ever.
    lease.onChange(() => void fillIn().catch(this.onFailure));
    await fillIn();
  }

  async stop(lease: ServerLease): Promise<void> {
    this.stopped = true;
    const giveUp = Promise.race([shortlyAfterInterruption(), lease.lost]);
    await Promise.allSettled([...this.started.values()].map(async (worker) => (await worker).stop(giveUp)));
  }
}
