// Which server `polder dev` works with.
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError } from '../../core/failure.js';
import { serverTarget } from '../../host/connect.js';
import type { ServerLease } from '../../server/lease.js';
import { DEFAULT_PORT, freePort, isPortFree, LOOPBACK, UI_PORT_OFFSET } from '../../server/ports.js';
import type { CommonOptions } from '../command.js';
import { unlessInterrupted, UsageError } from '../exit.js';
import { leaseEmbedded } from '../session/server.js';
import { printNote } from '../terminal/output.js';

export interface DevOptions extends CommonOptions {
  port?: number;
  uiPort?: number;
}

/** Undefined for a configured server. One that is configured on this machine, and absent, is started. */
async function portToServe({ port }: DevOptions): Promise<number | undefined> {
  const { configured, connectionOptions } = serverTarget();
  if (port || !configured) return port ?? DEFAULT_PORT;
  const local = Number(/^(?:localhost|127\.0\.0\.1):(\d+)$/.exec(connectionOptions.address)?.[1]);
  return local && (await isPortFree(local)) ? local : undefined;
}

/** The folder's embedded server with its UI, or undefined when another server is configured. */
export async function leaseDevServer(options: DevOptions): Promise<ServerLease | undefined> {
  const port = await portToServe(options);
  if (!port) return undefined;
  const uiPort = options.uiPort ?? (port + UI_PORT_OFFSET <= 65535 ? port + UI_PORT_OFFSET : await freePort());
  if (uiPort === port) throw new UsageError('The server and its UI need different ports. Change --ui-port.');
  for (let waited = false; ; waited = true) {
    const lease = await leaseEmbedded(options, { port, uiPort });
    const { address, uiUrl, taskQueues } = lease.state;
    if (taskQueues.length === 0 && address === `${LOOPBACK}:${port}` && uiUrl) return lease;
    await lease.release();
    if (taskQueues.length > 0) {
      throw new AgentError(
        'PortInUse',
        `This folder's server is in use at ${address}, by another "polder dev" or "polder worker". Stop that first.`,
      );
    }
    if (!waited) printNote("Another command is using this folder's server. Waiting for it to end.");
    await unlessInterrupted(delay(1000));
  }
}
