// Temporal's own development server, on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { connectClient, serverTarget } from '../connection/connect.js';

export interface EmbeddedServer {
  readonly address: string;
  stop(): Promise<void>;
}

/** By default the server dispatches ten tasks a second to a run, none eagerly, and holds back timers and continue-as-new for a second. */
const FAST_SETTINGS = [
  'system.enableActivityEagerExecution=true',
  'history.transferProcessorMaxPollRPS=10000',
  'history.workflowIdReuseMinimalInterval="0s"',
  'history.timerProcessorMaxTimeShift="10ms"',
];

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

export async function startEmbeddedServer({ dbFile }: { dbFile?: string } = {}): Promise<EmbeddedServer> {
  const port = await freePort();
  const settings = FAST_SETTINGS.flatMap((setting) => ['--dynamic-config-value', setting]);
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', `${port}`, ...settings];
  if (dbFile) args.push('--db-filename', dbFile);
  const server = spawn(process.env.TEMPORAL_CLI_PATH ?? 'temporal', args, { stdio: 'ignore' });
  const exited = once(server, 'exit');
  const address = `127.0.0.1:${port}`;
  await delay(500);
  await (await connectClient(serverTarget(address))).connection.close();
  return { address, stop: async () => void (server.kill() && (await exited)) };
}
