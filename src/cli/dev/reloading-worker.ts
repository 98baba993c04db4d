import { fork } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, describeFailure, errorOf, type Failure } from '../../core/failure.js';
import { ownModule } from '../../host/own-files.js';
import type { CommonOptions } from '../command.js';
import { failureFrom, HAND_BACK_MS } from '../exit.js';
import { printNote } from '../terminal/output.js';

export interface WorkerSettings {
  options: CommonOptions;
  /** The default is the configured server. */
  address?: string;
}

interface Served {
  taskQueue: string;
  agents: string[];
}

export type FromWorker = { ready: Served } | { failure: Failure } | { draining: true };

export type ToWorker = 'stop' | 'giveUp';

interface WorkerProcess {
  /** Rejects with the reason if the app cannot be served. */
  readonly ready: Promise<Served>;
  readonly exited: Promise<void>;
  /** Resolves when it takes no more tasks. It exits when its calls in flight have ended. */
  retire(): Promise<void>;
  /** It has a moment to hand back its calls in flight. */
  kill(): Promise<void>;
}

export function spawnWorker(settings: WorkerSettings, env: NodeJS.ProcessEnv): WorkerProcess {
  const child = fork(ownModule('cli/dev/worker-process'), [JSON.stringify(settings)], {
    env,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const exited = new Promise<void>((done) => child.once('close', () => done()).once('error', () => done()));
  const ready = new Promise<Served>((resolve, reject) => {
    child.on('message', (message: FromWorker) => {
      if ('ready' in message) resolve(message.ready);
      if ('failure' in message) reject(errorOf(message.failure));
    });
    void exited.then(() => reject(new AgentError('InvalidApp', "The app's code ended the worker while it loaded.")));
  });
  return {
    ready,
    exited,
    retire() {
      const draining = new Promise<void>((done) => {
        child.on('message', (message: FromWorker) => {
          if ('draining' in message) done();
        });
      });
      child.send('stop', () => undefined);
      return Promise.race([draining, exited]);
    },
    async kill() {
      child.send('giveUp', () => undefined);
      await Promise.race([exited, delay(HAND_BACK_MS)]);
      child.kill('SIGKILL');
    },
  };
}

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
    this.saves++;
    const save = this.saves;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.loading = this.loading.then(() => this.reload(save));
    }, SETTLE_MS);
  }

  /** Waits for calls in flight until `giveUp` resolves. */
  async stop(giveUp: Promise<unknown>): Promise<void> {
    this.stopped = true;
    const workers = [...this.alive];
    const exited = Promise.all(workers.map((worker) => worker.exited));
    for (const worker of workers) void worker.retire();
    await Promise.race([exited, giveUp]);
    await Promise.all(workers.map((worker) => worker.kill()));
    await exited;
  }
}
