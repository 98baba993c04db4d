import { describeFailure } from '../../core/failure.js';
import { failureFrom } from '../exit.js';
import { printNote } from '../output.js';
import type { Served, WorkerProcess } from './spawn-worker.js';

/** An editor's save is several writes, and a checkout several files. */
const SETTLE_MS = 150;

/** A worker that is replaced only by one that is ready, so that a broken edit stops nothing. */
export class ReloadingWorker {
  private readonly alive = new Set<WorkerProcess>();
  private current?: WorkerProcess;
  private loading: Promise<unknown> = Promise.resolve();
  private timer?: NodeJS.Timeout;
  private saves = 0;
  private stopped = false;

  constructor(
    private readonly spawn: () => WorkerProcess,
    private readonly onServing: (taskQueue: string | undefined) => void,
  ) {}

  private async replace(): Promise<Served> {
    const next = this.spawn();
    this.alive.add(next);
    void next.exited.then(() => {
      this.alive.delete(next);
      if (this.current !== next || this.stopped) return;
      this.current = undefined;
      this.onServing(undefined);
      printNote('The worker has ended. Save a file to start it again.');
    });
    const served = await next.ready;
    const previous = this.current;
    this.current = next;
    await previous?.retire();
    this.onServing(served.taskQueue);
    return served;
  }

  start(): Promise<Served> {
    const started = this.replace();
    this.loading = started.catch(() => undefined);
    return started;
  }

  private async reload(save: number): Promise<void> {
    if (this.stopped || save !== this.saves) return;
    try {
      printNote(`Reloaded: ${(await this.replace()).agents.join(', ')}.`);
    } catch (error) {
      if (this.stopped) return;
      printNote(describeFailure(failureFrom(error)));
      if (this.current) printNote('The last version that worked is still being served.');
    }
  }

  noteSave(): void {
    const save = ++this.saves;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void (this.loading = this.loading.then(() => this.reload(save))), SETTLE_MS);
  }

  /** Waits for calls in flight until `giveUp` resolves. */
  async stop(giveUp: Promise<unknown>): Promise<void> {
    this.stopped = true;
    const workers = [...this.alive];
    const exited = Promise.all(workers.map((worker) => worker.exited));
    for (const worker of workers) void worker.retire();
    await Promise.race([exited, giveUp]);
    for (const worker of workers) worker.kill();
    await exited;
  }
}
