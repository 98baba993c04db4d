// What a folder's keeper and the commands that use its server tell each other, as lines of JSON.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Failure } from '../core/failure.js';
import type { ServerOptions } from './embedded-server.js';

export interface KeeperSettings extends ServerOptions {
  lock: string;
}

export interface ServerState {
  address: string;
  uiUrl?: string;
  /** Those that `polder dev` or `polder worker` serves. */
  taskQueues: string[];
}

export type FromKeeper = { state: ServerState } | { failure: Failure };
export type ToKeeper = { serves?: string };

export function send(socket: Socket, message: FromKeeper | ToKeeper): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

export function receive<T extends FromKeeper | ToKeeper>(socket: Socket, onMessage: (message: T) => void): void {
  const lines = createInterface({ input: socket }).on('error', () => undefined);
  lines.on('line', (line) => {
    try {
      onMessage(JSON.parse(line) as T);
    } catch {
      socket.destroy();
    }
  });
}
