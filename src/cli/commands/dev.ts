import { InvalidArgumentError, type Command } from 'commander';
import { DEFAULT_PORT, UI_PORT_OFFSET } from '../../server/ports.js';
import { defineCommand } from '../command.js';
import type { DevOptions } from '../dev/dev-server.js';

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 1 to 65535.');
}

export const devCommand: Command = defineCommand('dev', 'Run a server, Temporal UI and a worker that reloads on save')
  .option('--port <port>', `the server's port (default: ${DEFAULT_PORT})`, port)
  .option('--ui-port <port>', `the port of Temporal UI (default: the server's plus ${UI_PORT_OFFSET})`, port)
  .action(async (options: DevOptions) => (await import('../dev/develop.js')).develop(options));
