import { fork } from 'node:child_process';
import { AgentError, errorOf, type Failure } from '../../core/failure.js';
import { ownModule } from '../../host/own-files.js';
import type { CommonOptions } from '../command.js';

export interface WorkerSettings {
  options: CommonOptions;
  /** The default is the configured server. */
  address?: string;
}

export interface Served {
  taskQueue: string;
  agents: string[];
}

export type FromWorker = { ready: Served } | { failure: Failure } | { draining: true };

export interface WorkerProcess {
  /** Rejects with the reason if the app cannot be served. */
  readonly ready: Promise<Served>;
  readonly exited: Promise<void>;
  /** Resolves when it takes no more tasks. It exits when its calls in flight have ended. */
  retire(): Promise<void>;
  kill(): void;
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
        child.on('message', (message: FromWorker) => 'draining' in message && done());
      });
      child.send('stop', () => undefined);
      return Promise.race([draining, exited]);
    },
    kill: () => void child.kill('SIGKILL'),
  };
}
