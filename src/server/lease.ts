// A command's share in the embedded server of an app's folder.
import { fork, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { AgentError, errorOf, messageOf } from '../core/failure.js';
import { dataFolder, makeIgnoredFolder } from '../host/data-folder.js';
import { ownModule } from '../host/own-files.js';
import type { ServerOptions } from './embedded-server.js';
import { contactHolder } from './holder-lock.js';
import { receive, send, type FromKeeper, type KeeperSettings, type ServerState } from './keeper-protocol.js';

export interface ServerLease {
  readonly state: ServerState;
  /** Resolves if the server ends before the lease is released. */
  readonly lost: Promise<AgentError>;
  onChange(listener: () => void): void;
  /** Tells other commands that this one runs a worker on the task queue, or no longer does. */
  serve(taskQueue: string | undefined): void;
  /** If no other command uses the server, it has stopped when this resolves. */
  release(): Promise<void>;
}

const lockOf = (appDir: string): string => join(dataFolder(appDir), 'server.lock');

function prepareDataFolder(folder: string): void {
  try {
    makeIgnoredFolder(folder);
  } catch (error) {
    throw new AgentError(
      'ServerUnavailable',
      `The embedded server cannot keep its data in ${folder}: ${messageOf(error)}. Make it a writable folder, or set TEMPORAL_ADDRESS.`,
    );
  }
}

/** Undefined if the keeper was on its way out. */
function leaseOver(socket: Socket): Promise<ServerLease | undefined> {
  const listeners: (() => void)[] = [];
  const closed = new Promise<void>((done) => socket.once('close', () => done()));
  let state: ServerState;
  let failure: AgentError | undefined;
  let released = false;
  const gone = 'The embedded Temporal server was stopped. Open runs are kept: run the command again.';
  const lease: ServerLease = {
    get state() {
      return state;
    },
    lost: new Promise((lose) => {
      void closed.then(() => {
        if (!released) lose(failure ?? new AgentError('ServerUnavailable', gone));
      });
    }),
    onChange: (listener) => void listeners.push(listener),
    serve: (taskQueue) => send(socket, { serves: taskQueue }),
    release() {
      released = true;
      socket.end();
      return closed;
    },
  };
  return new Promise((grant, refuse) => {
    void closed.then(() => (failure ? refuse(failure) : grant(undefined)));
    receive<FromKeeper>(socket, (message) => {
      if ('failure' in message) {
        failure = errorOf(message.failure);
        return;
      }
      state = message.state;
      grant(lease);
      for (const listener of listeners) listener();
    });
  });
}

/** Resolves when the keeper has the lock, or has left it to another. */
function startKeeper(settings: KeeperSettings): Promise<ChildProcess> {
  // Detached, so that one command's Ctrl-C does not take the server from another.
  const keeper = fork(ownModule('server/keeper'), [JSON.stringify(settings)], {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const crashed = `The embedded server cannot be started. Check that ${settings.lock} can be written, or set TEMPORAL_ADDRESS.`;
  return new Promise((started, reject) => {
    keeper.once('message', () => started(keeper)).once('error', reject);
    keeper.once('exit', (code) =>
      code === 0 ? started(keeper) : reject(new AgentError('ServerUnavailable', crashed)),
    );
  });
}

/** Joins the folder's server, if it is running. */
export async function joinServer(appDir: string): Promise<ServerLease | undefined> {
  const socket = await contactHolder(lockOf(appDir));
  return socket && leaseOver(socket);
}

/** Joins the folder's server, or starts it on these ports. */
export async function leaseServer(
  appDir: string,
  findProgram: () => Promise<string>,
  ports: Pick<ServerOptions, 'port' | 'uiPort'> = {},
): Promise<ServerLease> {
  prepareDataFolder(dataFolder(appDir));
  const lock = lockOf(appDir);
  const dbFile = join(dataFolder(appDir), 'temporal.db');
  let lease = await joinServer(appDir);
  while (!lease) {
    const keeper = await startKeeper({ lock, dbFile, program: await findProgram(), ...ports });
    const socket = await contactHolder(lock);
    if (keeper.connected) keeper.disconnect();
    lease = socket && (await leaseOver(socket));
  }
  return lease;
}
