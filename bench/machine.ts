import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, totalmem, type } from 'node:os';
import { serverArguments, type ServerOptions } from '../src/server/embedded-server.js';
import { findTemporal } from '../src/server/find-temporal.js';

/** What a figure was measured on. */
export async function describeMachine(server: ServerOptions = {}) {
  const version = execFileSync(await findTemporal(console.error), ['--version'], { encoding: 'utf8' }).trim();
  return {
    hardware: `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}`,
    loadAverage: loadavg()[0],
    node: process.version,
    server: version,
    flags: serverArguments(0, server).join(' ').replace('--port 0', '--port <free>'),
  };
}

export function printMachine(machine: object): void {
  for (const [name, value] of Object.entries(machine)) console.error(`${name}: ${value}`);
}
